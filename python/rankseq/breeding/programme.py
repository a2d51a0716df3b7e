"""A simulated breeding programme whose truth is known, for the tutorial and the demo.

Genes of eight families carry the built-in classes, and each family has an effect. Lines of six crosses are grown in
twelve trials, in which drought and heat come and go.
"""

from __future__ import annotations

import itertools
import os
from dataclasses import dataclass

import numpy
import pandas
from Bio.Seq import reverse_complement

from rankseq.io.output import open_output
from rankseq.io.sequences import Path
from rankseq.io.table import write_frame
from rankseq.segment.codons import translate
from rankseq.settings import check_seed

_MOTIFS = {
    "kinase": "HRDLKPENILL",
    "LRR": "LTSLDLSNNSLSGEIP",
    "WRKY": "WRKYGQK",
    "P450": "PFGAGRRICPG",
    "AP2": "YRGVRQRPWGKWAAEI",
    "dehydrin": "KKGIMDKIKEKLPG",
    "aquaporin": "SGGHINPAVT",
}
#: Each effect, with the classes that its genes have.
EFFECTS = {
    "signalling": ["kinase"],
    "immunity": ["kinase", "LRR"],
    "blast resistance": ["kinase", "LRR", "WRKY"],
    "blight resistance": ["kinase", "LRR", "P450"],
    "stress response": ["AP2"],
    "drought tolerance": ["AP2", "dehydrin"],
    "deep rooting": ["AP2", "dehydrin", "aquaporin"],
    "wound healing": ["AP2", "P450"],
}
_GENES_AN_EFFECT, _LINES, _CANDIDATES, _MARKERS, _TRIALS = 12, 180, 60, 400, 12
#: Each trait's mean and genetic spread, and what drought and heat do to it in units of that spread.
_TRAITS = {
    "yield": (8, 0.5, -3, -2),
    "silking": (70, 1.5, 3, 0),
    "height": (220, 8, -3, 0),
    "seed_size": (280, 10, 0, -3),
    "protein": (10, 0.4, 0, 3),
}


@dataclass(frozen=True)
class Programme:
    """What the files do not tell."""

    #: By trial: whether it had drought, and heat.
    stresses: pandas.DataFrame
    #: By line, the genetic value of each trait.
    values: pandas.DataFrame


def simulate_programme(folder: Path, seed: int = 0) -> Programme:
    """Writes genome.fa, genome.gff3, effects.tsv, markers.tsv, candidates.tsv, plots.tsv and weather.tsv."""
    rng = numpy.random.default_rng(check_seed(seed))
    os.makedirs(folder, exist_ok=True)
    dna, annotation, effects = _genome(rng)
    for name, text in (("genome.fa", dna), ("genome.gff3", annotation)):
        with open_output(os.path.join(folder, name)) as file:
            file.write(text.encode())
    markers, trials = _markers(rng), pandas.Index([f"T{number:02}" for number in range(1, _TRIALS + 1)], name="trial")
    scores = markers.to_numpy() @ rng.standard_normal((_MARKERS, len(_TRAITS)))
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    stresses = pandas.DataFrame(list(itertools.product((0, 1), repeat=2)) * (_TRIALS // 4), trials, ["drought", "heat"])
    means, spreads, *shifts = numpy.array(list(_TRAITS.values())).T
    seen = (
        scores[:_LINES] + (stresses.to_numpy() @ shifts)[:, None] + rng.normal(0, 0.7, (_TRIALS, _LINES, len(_TRAITS)))
    )
    rows = pandas.MultiIndex.from_product([trials, markers.index[:_LINES]])
    plots = pandas.DataFrame((means + spreads * seen).reshape(len(rows), -1).round(2), rows, list(_TRAITS)).swaplevel()
    readings = {"rain": 320 - 170 * stresses.drought, "tmax": 27 + 7 * stresses.heat, "wind": 12 + 0 * stresses.heat}
    weather = (pandas.DataFrame(readings) + rng.normal(0, (20, 1, 2), (_TRIALS, 3))).round(1)
    tables = {
        "effects": effects,
        "markers": markers[:_LINES],
        "candidates": markers[_LINES:],
        "plots": plots,
        "weather": weather,
    }
    for name, table in tables.items():
        write_frame(os.path.join(folder, f"{name}.tsv"), table.reset_index())
    return Programme(stresses, pandas.DataFrame(means + spreads * scores, markers.index, list(_TRAITS)))


def _markers(rng: numpy.random.Generator) -> pandas.DataFrame:
    """Inbred lines, each a mosaic of the two parents of its cross."""
    count, parents = _LINES + _CANDIDATES, 2 * rng.integers(2, size=(7, _MARKERS))
    from_second = (rng.random((count, _MARKERS)) < 0.02).cumsum(axis=1) + rng.integers(2, size=(count, 1))
    dosages = numpy.where(from_second % 2, parents[1 + numpy.arange(count) % 6], parents[0])
    names = pandas.Index([f"L{number:03}" for number in range(1, count + 1)], name="line")
    return pandas.DataFrame(dosages, names, [f"snp{number}" for number in range(1, _MARKERS + 1)])


def _genome(rng: numpy.random.Generator) -> tuple[str, str, pandas.DataFrame]:
    """FASTA, GFF3, and the effects that are known: those of three genes in four."""
    codons: dict[str, list[str]] = {}
    for codon in map("".join, itertools.product("ACGT", repeat=3)):
        codons.setdefault(translate(codon), []).append(codon)
    del codons["*"]

    def drawn(letters: str, count: int) -> str:
        return "".join(rng.choice(list(letters), count))

    genes = []
    for effect, classes in EFFECTS.items():
        linkers = [drawn("".join(codons), 50) for _ in range(len(classes) + 1)]
        for member in range(_GENES_AN_EFFECT):
            own = [
                "".join(drawn("".join(codons), 1) if rng.random() < 0.2 else letter for letter in linker)
                for linker in linkers
            ]
            protein = "M" + "".join(
                linker + _MOTIFS.get(name, "") for linker, name in zip(own, [*classes, ""], strict=True)
            )
            genes.append(
                (effect if member % 4 else "", "".join(rng.choice(codons[letter]) for letter in protein) + "TAA")
            )
    contigs, rows, effects = {"chr1": "", "chr2": ""}, ["##gff-version 3"], dict[str, str]()
    for number, (effect, coding) in enumerate((genes[at] for at in rng.permutation(len(genes))), 1):
        gene, contig, strand, cut = (
            f"G{number:03}",
            f"chr{1 + 2 * number // (len(genes) + 1)}",
            rng.choice(["+", "-"]),
            3 * int(rng.integers(20, 80)),
        )
        unspliced = coding[:cut] + "GTAAGT" + drawn("AATTTCG", 90) + "TGCAG" + coding[cut:]
        contigs[contig] += drawn("AATTCG", 1200)
        start, size = len(contigs[contig]), len(unspliced)
        contigs[contig] += unspliced if strand == "+" else reverse_complement(unspliced)
        exons = [(0, cut), (cut + 101, size)] if strand == "+" else [(0, size - cut - 101), (size - cut, size)]
        parts = [("gene", 0, size, f"ID={gene}"), ("mRNA", 0, size, f"ID={gene}.1;Parent={gene}")]
        for kind, left, right, names in (*parts, *(("CDS", a, b, f"Parent={gene}.1") for a, b in exons)):
            phase = 0 if kind == "CDS" else "."
            place = f"{start + left + 1}\t{start + right}\t.\t{strand}\t{phase}"
            rows.append(f"{contig}\tsimulated\t{kind}\t{place}\t{names}")
        effects |= {gene: effect} if effect else {}
    fasta = "".join(f">{name}\n{bases}{drawn('AATTCG', 1200)}\n" for name, bases in contigs.items())
    return fasta, "\n".join(rows) + "\n", pandas.Series(effects, name="effects").rename_axis("gene").to_frame()
