"""The parts of DNA: codons, open reading frames, genes, and the classes of their proteins."""

from typing import TYPE_CHECKING

from rankseq.lazy import on_first_use

if TYPE_CHECKING:
    from rankseq.segment.codons import CodonUsage, codon_usage, translate, write_codons
    from rankseq.segment.families import Families, learn_families
    from rankseq.segment.genes import Genes, Transcript, find_genes, find_orfs, read_genes
    from rankseq.segment.index import Segments
    from rankseq.segment.levels import segment
    from rankseq.segment.patterns import Pattern, read_patterns
    from rankseq.segment.tags import Tags, tag
    from rankseq.segment.training import TrainedModel, train_gene_model

__all__ = [
    "CodonUsage",
    "Families",
    "Genes",
    "Pattern",
    "Segments",
    "Tags",
    "TrainedModel",
    "Transcript",
    "codon_usage",
    "find_genes",
    "find_orfs",
    "learn_families",
    "read_genes",
    "read_patterns",
    "segment",
    "tag",
    "train_gene_model",
    "translate",
    "write_codons",
]
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "codons": "CodonUsage codon_usage translate write_codons",
        "families": "Families learn_families",
        "genes": "Genes Transcript find_genes find_orfs read_genes",
        "index": "Segments",
        "levels": "segment",
        "patterns": "Pattern read_patterns",
        "tags": "Tags tag",
        "training": "TrainedModel train_gene_model",
    },
)
