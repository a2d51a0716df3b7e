"""A simulated breeding programme whose truth is known, for the tutorial and the demo.

Genes of eight families carry the built-in protein classes, and each family has an effect. Lines of six crosses are
grown in twelve trials, with and without drought and heat.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy
import pandas
from Bio.Seq import reverse_complement

from rankseq.draw.page import Page, sentence
from rankseq.io.output import open_output
from rankseq.io.results import Columns, Result, columns_of_frame
from rankseq.io.sequences import Path
from rankseq.io.table import write_frame
from rankseq.segment.genes.codons import translate
from rankseq.settings import check_seed

#: A motif that matches each protein class.
_MOTIFS = {
    "kinase": "HRDLKPENILL",
    "LRR": "LTSLDLSNNSLSGEIP",
    "WRKY": "WRKYGQK",
    "P450": "PFGAGRRICPG",
    "AP2": "YRGVRQRPWGKWAAEI",
    "dehydrin": "KKGIMDKIKEKLPG",
    "aquaporin": "SGGHINPAVT",
}
#: Each effect, with the protein classes that its genes have.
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
_GENES_PER_EFFECT = 12
#: The residues around each motif, and the share of them that is redrawn in each gene of a family.
_LINKER_LENGTH = 50
_LINKER_DIVERGENCE = 0.2
_INTERGENIC_LENGTH = 1200

_LINES = 180
_CANDIDATES = 60
_CROSSES = 6
_MARKERS = 400
#: The probability of a crossover between two neighbouring markers.
_RECOMBINATION_RATE = 0.02
_TRIALS = 12
#: The noise of a plot, and the effects of drought and heat below, are in genetic standard deviations.
_PLOT_NOISE = 0.7
_TRAITS = pandas.DataFrame.from_dict(
    {
        "yield": (8, 0.5, -3, -2),
        "silking": (70, 1.5, 3, 0),
        "height": (220, 8, -3, 0),
        "seed_size": (280, 10, 0, -3),
        "protein": (10, 0.4, 0, 3),
    },
    orient="index",
    columns=["mean", "genetic_sd", "drought", "heat"],
)


@dataclass(frozen=True, repr=False)
class Programme(Result):
    """The truth behind the files of `simulate_programme`. Its table has each line's genetic values.

    Attributes
    ----------
    stresses : DataFrame
        For each trial, whether it had drought and whether it had heat.
    values : DataFrame
        For each line, the genetic value of each trait.

    Examples
    --------
    >>> simulate_programme("crop").stresses.sum().to_dict()
    {'drought': 6, 'heat': 6}
    """

    stresses: pandas.DataFrame
    values: pandas.DataFrame
    files: Sequence[object] = ()

    def describe(self) -> str:
        return f"{_LINES} lines in {len(self.stresses)} trials, and {_CANDIDATES} candidates that were not grown"

    def to_columns(self) -> Columns:
        return columns_of_frame(self.values.reset_index())

    def page(self) -> Page:
        from rankseq.draw.predictions import paint_histogram

        title = "genetic value of yield"
        paint = partial(paint_histogram, values=self.values["yield"], title=title, counted="lines")
        caption = "The true values, which a model of the plots can only estimate."
        tables = {"Stresses": self.stresses.reset_index(), "Genetic values": self.to_frame()}
        return Page("Simulated programme", sentence(self.describe()), paint, caption, tables=tables)


def simulate_programme(folder: Path, seed: int = 0) -> Programme:
    """Writes the files of a small breeding programme.

    They are genome.fa, genome.gff3, effects.tsv, markers.tsv, candidates.tsv, plots.tsv and weather.tsv.

    Parameters
    ----------
    folder : path
        It is made if it does not exist.
    seed : int
        The same seed gives the same files.

    Returns
    -------
    Programme
        The truth, which the files do not tell.

    Examples
    --------
    >>> simulate_programme("crop")
    <Programme: 180 lines in 12 trials, and 60 candidates that were not grown>
    """
    rng = numpy.random.default_rng(check_seed(seed))
    fasta, gff3, effects = _genome(_genes(rng), rng)
    markers = _markers(rng)
    scores = markers.to_numpy() @ rng.standard_normal((_MARKERS, len(_TRAITS)))
    scores = pandas.DataFrame((scores - scores.mean(axis=0)) / scores.std(axis=0), markers.index, _TRAITS.index)
    trials = pandas.Index([f"T{number:02}" for number in range(1, _TRIALS + 1)], name="trial")
    stresses = pandas.DataFrame(list(itertools.product((0, 1), repeat=2)) * (_TRIALS // 4), trials, ["drought", "heat"])
    tables = {
        "effects": effects,
        "markers": markers[:_LINES],
        "candidates": markers[_LINES:],
        "plots": _plots(scores[:_LINES], stresses, rng),
        "weather": _weather(stresses, rng),
    }

    os.makedirs(folder, exist_ok=True)
    for name, text in (("genome.fa", fasta), ("genome.gff3", gff3)):
        with open_output(os.path.join(folder, name)) as file:
            file.write(text.encode())
    for name, table in tables.items():
        write_frame(os.path.join(folder, f"{name}.tsv"), table.reset_index())
    return Programme(stresses, _in_trait_units(scores))


def _in_trait_units(scores: pandas.DataFrame) -> pandas.DataFrame:
    return scores.mul(_TRAITS["genetic_sd"]).add(_TRAITS["mean"])


def _plots(scores: pandas.DataFrame, stresses: pandas.DataFrame, rng: numpy.random.Generator) -> pandas.DataFrame:
    """Each line in each trial."""
    shifts = (stresses @ _TRAITS[["drought", "heat"]].T).to_numpy()
    observed = scores.to_numpy() + shifts[:, None] + rng.normal(0, _PLOT_NOISE, (len(stresses), *scores.shape))
    plots = pandas.MultiIndex.from_product([stresses.index, scores.index])
    return (
        _in_trait_units(pandas.DataFrame(observed.reshape(len(plots), -1), plots, _TRAITS.index)).round(2).swaplevel()
    )


def _weather(stresses: pandas.DataFrame, rng: numpy.random.Generator) -> pandas.DataFrame:
    """The rain shows drought, the temperature shows heat, and the wind shows nothing."""
    means = pandas.DataFrame({"rain": 320 - 170 * stresses.drought, "tmax": 27 + 7 * stresses.heat, "wind": 12})
    return (means + rng.normal(0, (20, 1, 2), means.shape)).round(1)


def _markers(rng: numpy.random.Generator) -> pandas.DataFrame:
    """Inbred lines, each a mosaic of its two parents. All crosses share the first parent."""
    count = _LINES + _CANDIDATES
    parents = 2 * rng.integers(2, size=(1 + _CROSSES, _MARKERS))
    crossovers = (rng.random((count, _MARKERS)) < _RECOMBINATION_RATE).cumsum(axis=1)
    from_second = (crossovers + rng.integers(2, size=(count, 1))) % 2
    dosages = numpy.where(from_second, parents[1 + numpy.arange(count) % _CROSSES], parents[0])
    names = pandas.Index([f"L{number:03}" for number in range(1, count + 1)], name="line")
    return pandas.DataFrame(dosages, names, [f"snp{number}" for number in range(1, _MARKERS + 1)])


def _draw(letters: str, count: int, rng: numpy.random.Generator) -> str:
    return "".join(rng.choice(list(letters), count))


def _genes(rng: numpy.random.Generator) -> list[tuple[str, str]]:
    """Each gene's effect and its coding sequence. The effect of one gene in four is unknown, and empty."""
    codons_of: dict[str, list[str]] = {}
    for codon in map("".join, itertools.product("ACGT", repeat=3)):
        codons_of.setdefault(translate(codon), []).append(codon)
    del codons_of["*"]
    residues = "".join(codons_of)

    def diverged(linker: str) -> str:
        return "".join(_draw(residues, 1, rng) if rng.random() < _LINKER_DIVERGENCE else residue for residue in linker)

    genes = []
    for effect, classes in EFFECTS.items():
        motifs = [*(_MOTIFS[name] for name in classes), ""]
        linkers = [_draw(residues, _LINKER_LENGTH, rng) for _ in motifs]
        for member in range(_GENES_PER_EFFECT):
            protein = "M" + "".join(diverged(linker) + motif for linker, motif in zip(linkers, motifs, strict=True))
            coding = "".join(rng.choice(codons_of[residue]) for residue in protein) + "TAA"
            genes.append((effect if member % 4 else "", coding))
    return genes


def _genome(genes: list[tuple[str, str]], rng: numpy.random.Generator) -> tuple[str, str, pandas.DataFrame]:
    """Lays the genes on two chromosomes, each gene with one intron. Returns FASTA, GFF3 and the known effects."""
    contigs = {"chr1": "", "chr2": ""}
    lines = ["##gff-version 3"]
    effects = {}
    for number, at in enumerate(rng.permutation(len(genes)), 1):
        effect, coding = genes[at]
        gene = f"G{number:03}"
        contig = "chr1" if 2 * number <= len(genes) else "chr2"
        strand = rng.choice(["+", "-"])
        first_exon = 3 * int(rng.integers(20, 80))
        intron = "GTAAGT" + _draw("AATTTCG", 90, rng) + "TGCAG"
        unspliced = coding[:first_exon] + intron + coding[first_exon:]
        contigs[contig] += _draw("AATTCG", _INTERGENIC_LENGTH, rng)
        start = len(contigs[contig])
        contigs[contig] += unspliced if strand == "+" else reverse_complement(unspliced)
        end = len(contigs[contig])
        intron_start = start + (first_exon if strand == "+" else len(coding) - first_exon)
        for kind, left, right, phase, attributes in (
            ("gene", start, end, ".", f"ID={gene}"),
            ("mRNA", start, end, ".", f"ID={gene}.1;Parent={gene}"),
            ("CDS", start, intron_start, "0", f"Parent={gene}.1"),
            ("CDS", intron_start + len(intron), end, "0", f"Parent={gene}.1"),
        ):
            lines.append(f"{contig}\tsimulated\t{kind}\t{left + 1}\t{right}\t.\t{strand}\t{phase}\t{attributes}")
        if effect:
            effects[gene] = effect
    fasta = "".join(f">{name}\n{bases}{_draw('AATTCG', _INTERGENIC_LENGTH, rng)}\n" for name, bases in contigs.items())
    return fasta, "\n".join(lines) + "\n", pandas.Series(effects, name="effects").rename_axis("gene").to_frame()
