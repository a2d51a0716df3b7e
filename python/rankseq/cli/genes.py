import click

from rankseq.cli import gene_options, options
from rankseq.cli.console import progress, tell
from rankseq.segment.genes.sources import ScanOptions, find_genes, read_genes
from rankseq.segment.genes.transcripts import GeneFormat


@click.command(
    "genes",
    epilog=options.example(
        "rankseq genes assembly.fa -o genes.gff3",
        "rankseq genes genome.fa --annotation genome.gff3 -o proteins.faa",
        "rankseq genes genome.fa --annotation genome.gff3 --train barley.rsg",
    ),
)
@click.argument("dna")
@options.output
@gene_options.format
@gene_options.source
@gene_options.code
@options.stored("--train", help="Learn a model from the annotation, and save it here.")
@options.seed
@options.threads
def command(
    dna: str,
    output: str,
    format: GeneFormat | None,
    model: str | None,
    annotation: str | None,
    contigs: tuple[str, ...],
    code: int,
    train: str | None,
    seed: int,
    threads: int | None,
) -> None:
    """Predict genes, or take them from an annotation.

    The output has their exons and introns as GFF3, or is by the suffix GTF, BED12, spliced CDS (.fna) or proteins
    (.faa).
    """
    options.check_paths(inputs=[dna, annotation, model], outputs=[train or output])
    if annotation and model:
        raise click.UsageError("genes come from --model or from --annotation, not both")
    if not annotation and (train or code != 1):
        raise click.UsageError("--train and --code need --annotation")
    if seed and not train:
        raise click.UsageError("--seed is for --train. Nothing else here is random")
    if train and annotation:
        from rankseq.segment.genes.training.tuning import train_gene_model

        if output != "-" or format or contigs or code != 1:
            raise click.UsageError("--train writes only the model, and learns from all records under the standard code")
        with progress("sets of weights") as update:
            trained = train_gene_model(dna, annotation, seed=seed, threads=threads, progress=update)
        trained.save(train)
        tell(trained.describe())
        return
    with progress("bases") as update:
        scan = ScanOptions(contigs=contigs or None, output=output, format=format, threads=threads, progress=update)
        genes = read_genes(dna, annotation, code=code, **scan) if annotation else find_genes(dna, model, **scan)
    tell(genes.describe())
