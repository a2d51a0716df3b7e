"""Mixed samples beside sylph; false alarms on pure ones; and how true the names and the support of `score` are."""

import csv
import importlib.util
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import rankseq
from benchmarks import communities, genome_sets, genomes
from benchmarks.communities import joined, long_reads, short_reads
from benchmarks.genomes import Codes
from benchmarks.harness import COST_COLUMNS, DATA, RANKSEQ, WORK, Table, cost_cells, made, measure, python
from benchmarks.score import taxonomy
from benchmarks.simulate import Changes, Rng, mutate

BACTERIA = DATA / "genomes/bacteria"
#: By the number of each species in the database. Three pairs are sisters, with the rarer at 1% to 5% of the other.
MIXTURES = {
    "mix15": dict(
        zip([87, 15, 14, 7, 165, 68, 160, 0, 189, 92, 12, 69, 155, 72, 1], np.geomspace(1, 0.003, 15), strict=True)
    ),
    "mix5": {41: 0.9, 3: 0.08, 130: 0.014, 21: 0.005, 99: 0.001},
}

SYLPH_SKETCH = """
    import pathlib, sys, pysylph
    sketcher = pysylph.Sketcher()
    paths = sorted(pathlib.Path(sys.argv[1]).glob("*.fa"))
    sketches = [sketcher.sketch_genome(path.stem, path.read_text().split()[1::2]) for path in paths]
    pysylph.Database(sketches).dump(sys.argv[2])
"""
SYLPH_PROFILE = """
    import itertools, sys, pysylph
    with open(sys.argv[2], "rb") as file:
        sample = pysylph.Sketcher().sketch_single("reads", (line[:-1] for line in itertools.islice(file, 1, None, 4)))
    print("genome\\tshare")
    for found in pysylph.Profiler(pysylph.Database.load(sys.argv[1])).profile(sample):
        print(found.genome_sketch.name, found.sequence_abundance / 100, sep="\\t")
"""


def compare_with_sylph(folder: str, samples: dict[str, dict[str, float]]) -> None:
    """`samples` has the true shares for each file of reads."""
    index = made(f"{folder}.rsi", f"{RANKSEQ} index {folder} -o {folder}.rsi")
    table = Table(
        f"A million reads against {len(list((WORK / folder).iterdir())):,} genomes, from a saved index",
        ["sample", "tool", *COST_COLUMNS, "sources found", "false", "L1 error"],
    )
    for reads, truth in samples.items():
        commands = {"rankseq": f"{RANKSEQ} score -t 1 {index} {reads}"}
        if importlib.util.find_spec("pysylph"):
            sketches = made(f"{folder}.syldb", python(SYLPH_SKETCH, folder, f"{folder}.syldb"))
            commands["sylph"] = python(SYLPH_PROFILE, sketches, reads)
        costs = []
        for tool, command in commands.items():
            costs.append(measure(command, "sources.tsv"))
            with (WORK / "sources.tsv").open() as file:
                rows = csv.DictReader(file, delimiter="\t")
                shares = {row["genome"]: float(row["share"]) for row in rows if row["share"]}
            error = sum(abs(shares.get(name, 0) - truth.get(name, 0)) for name in shares | truth)
            found = [f"{len(truth.keys() & shares)} of {len(truth)}", len(shares.keys() - truth), f"{error:.3f}"]
            table.row([Path(reads).stem, tool, *cost_cells(costs[-1], costs[0]), *found])


def simulated_mixtures() -> None:
    compare_with_sylph(communities.database(200), dict(communities.mixture(*item) for item in MIXTURES.items()))


def many_genomes() -> None:
    table = Table("Indexing and searching a database", ["genomes", "step", "seconds", "peak MB", "file MB"])
    reads, _ = communities.mixture("mix15", MIXTURES["mix15"])
    for count in (500, 1000):
        folder = communities.database(count)
        steps = {"index": f"index {folder} -o many.rsi", "score": f"score many.rsi {reads}"}
        for step, arguments in steps.items():
            cost = measure(f"{RANKSEQ} {arguments} -t 1", runs=2)
            size = (WORK / "many.rsi").stat().st_size / 2**20
            table.row([count, step, f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}", f"{size:.0f}"])


def species_of(genome: str) -> str:
    """Shigella lies within E. coli."""
    name = taxonomy("bacteria")[genome]["species"]
    return "Escherichia coli" if name.startswith("Shigella") else name


def real_mixtures(rounds: int = 20) -> None:
    """Real strains of three species, made-up ones of two more, and a stranger with a third of the reads."""
    database = rankseq.GenomeDatabase(rankseq.Index(BACTERIA / "genomes"))
    strains = {name: [joined(path) for path in paths] for name, paths in communities.STRAINS.items()}
    others = [genome for genome in database.genomes if species_of(genome) not in strains]
    counts = Counter[str]()
    errors = []
    for number in range(rounds):
        rng = np.random.default_rng([1, number])
        sample = {name: choices[rng.integers(len(choices))] for name, choices in strains.items()}
        for genome in rng.choice(others, 2, replace=False):
            sample[species_of(genome)] = mutate(rng, joined(BACTERIA / f"genomes/{genome}.fa.gz"), Changes(0.015))[0]
        shares = dict(zip(sample, rng.permutation([0.01, 0.03, 0.08, 0.2, 0.38]), strict=True))
        total = [30_000, 300_000][number % 2]
        reads = short_reads(rng, joined(communities.STRANGERS[number // 2 % 2]), round(0.3 * total))
        reads += [read for name in sample for read in short_reads(rng, sample[name], round(shares[name] * total))]
        scores = rankseq.score_genomes(database, reads)
        called = [row for row in scores.sources if row.call != "relative"]
        found = {species_of(row.genome): (row.share or 0) * (1 - scores.unexplained) for row in called}
        counts["species"] += len(sample)
        counts["called"] += len(found.keys() & sample)
        counts["false"] += len(called) - len(found.keys() & sample)
        counts["relatives"] += len(scores.sources) - len(called)
        errors.append(sum(abs(found.get(name, 0) - share) for name, share in shares.items()))
    table = Table(f"{rounds} mixtures of other strains, from 1% up", [*counts, "mean L1 error, of all reads"])
    table.row([*counts.values(), f"{np.mean(errors):.3f}"])


def pure_cases() -> Iterator[tuple[str, rankseq.GenomeDatabase, list[Codes]]]:
    def database(records: dict[str, Codes]) -> rankseq.GenomeDatabase:
        return rankseq.GenomeDatabase(rankseq.Index({name: genomes.letters(it) for name, it in records.items()}))

    real = {path.name: joined(path) for path in sorted((BACTERIA / "genomes").iterdir())}
    others = [joined(path) for paths in communities.STRAINS.values() for path in paths]
    bacteria = database(real)
    yield "bacteria, in the set", bacteria, list(real.values())[::3]
    yield "bacteria, another strain", bacteria, others
    yield "bacteria, another family", bacteria, [joined(path) for path in communities.STRANGERS]
    for name in ("S.Aureus", "H.Pylori"):
        strains = {path.name: joined(path) for path in sorted((communities.RAGOUT / name / "references").iterdir())}
        for left_out in list(strains)[:2]:
            rest = {other: codes for other, codes in strains.items() if other != left_out}
            yield "strains of one species, in the set or not", database(rest), [strains[left_out], *rest.values()][:2]
    for name in ("mammal_mito", "grass_plastomes", "dengue"):
        records = genomes.load(DATA / "genomes" / name / "genomes.fa.gz")
        yield "organelles and viruses, in the set", database(records), list(records.values())[::6]
        kept = {other: codes for at, (other, codes) in enumerate(records.items()) if at % 4}
        yield "organelles and viruses, left out", database(kept), list(records.values())[::4]


def pure_reads(rng: Rng, codes: Codes, depth: float, is_long: bool) -> list[bytes]:
    length = min(8000, len(codes) // 4) if is_long else 150
    return (long_reads if is_long else short_reads)(rng, codes, max(1, round(depth * len(codes) / length)), length)


def pure_samples(depths: tuple[float, ...] = (0.1, 1, 5, 30)) -> None:
    samples = Counter[tuple[str, bool]]()
    mixed = Counter[tuple[str, bool]]()
    rng = np.random.default_rng(2)
    for kind, database, sources in pure_cases():
        for codes in sources:
            for depth, is_long in [(depth, is_long) for depth in depths for is_long in (False, True)]:
                samples[kind, is_long] += 1
                scores = rankseq.score_genomes(database, pure_reads(rng, codes, depth, is_long))
                mixed[kind, is_long] += len(scores.sources) > 1
    table = Table("Pure samples that are called a mixture", ["source", "short reads", "long reads"])
    for kind in dict.fromkeys(kind for kind, _ in samples):
        table.row([kind, *(f"{mixed[kind, is_long]} of {samples[kind, is_long]}" for is_long in (False, True))])
    scores = rankseq.score_genomes(BACTERIA / "genomes", communities.NANOPORE_K12, taxonomy=BACTERIA / "taxonomy.tsv")
    print(f"\nReal nanopore reads of E. coli K-12:\n{scores.describe()}")


def left_out_names(name: str, left_out: str) -> Iterator[tuple[bool, bool]]:
    """For each genome whose taxon is left out, whether its name is true, and as deep as the rest of the set allows."""
    folder = DATA / "genomes" / name
    taxa = taxonomy(name)
    if name == "bacteria":
        records = {genome: joined(folder / f"genomes/{genome}.fa.gz") for genome in taxa}
    else:
        records = genomes.load(folder / "genomes.fa.gz")
    letters = {genome: genomes.letters(codes) for genome, codes in records.items()}
    rng = np.random.default_rng(3)
    main_ranks = [rank for rank in ("species", "genus", "family", "order") if rank in next(iter(taxa.values()))]
    for genome, own in taxa.items():
        rest = [other for other in taxa if left_out == "nothing" or taxa[other][left_out] != own[left_out]]
        if len(rest) < 2:
            continue
        reads = short_reads(rng, records[genome], 3000 if name == "bacteria" else 500)
        with tempfile.NamedTemporaryFile("w", suffix=".tsv") as file:
            writer = csv.DictWriter(file, list(own), delimiter="\t")
            writer.writeheader()
            writer.writerows(taxa[other] for other in rest)
            file.flush()
            best = rankseq.score_genomes({other: letters[other] for other in rest}, reads, taxonomy=file.name).rows[0]
        is_true = best.rank is None or own[best.rank] == best.taxon
        shared = (rank for rank in main_ranks if own[rank] != "-" and any(taxa[it][rank] == own[rank] for it in rest))
        deepest = next(shared, None)
        ranks = rankseq.io.taxonomy.RANKS
        is_deep = deepest is None or (best.rank is not None and ranks.index(best.rank) >= ranks.index(deepest))
        yield is_true, is_true and is_deep


def names(sets: tuple[str, ...] = ("mammal_mito", "fish_mito", "grass_plastomes", "bacteria")) -> None:
    levels = ("nothing", "species", "genus", "family")
    table = Table(
        "Names that are true / also as deep as the set allows / all", ["set", *(f"{it} left out" for it in levels)]
    )
    for name in sets:
        outcomes = [np.array(list(left_out_names(name, level))).reshape(-1, 2) for level in levels]
        table.row([name, *(f"{it[:, 0].sum():.0f} / {it[:, 1].sum():.0f} / {len(it)}" for it in outcomes)])


def support(samples: int = 600) -> None:
    """Few reads of one of 30 mitogenomes that differ by a few bases."""
    rng = np.random.default_rng(4)
    strains = genome_sets.radiate(rng, genome_sets.only_contig(genomes.mitogenome()), 30, 3e-4)
    database = rankseq.GenomeDatabase({str(at): genomes.letters(codes) for at, codes in enumerate(strains)})
    outcomes = []
    for _ in range(samples):
        source = rng.integers(len(strains))
        best = rankseq.score_genomes(database, short_reads(rng, strains[source], rng.choice([20, 60, 200, 600]))).rows[
            0
        ]
        listed = [best.genome, *(best.indistinguishable or "").split(",")]
        outcomes.append((best.support, best.genome == str(source), str(source) in listed))
    claimed, is_right, is_listed = np.array(outcomes).T
    table = Table("Support among close strains", ["support", "samples", "mean support", "right", "right or listed"])
    for low, high in [(0, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 0.95), (0.95, 1)]:
        chosen = (claimed > low) & (claimed <= high)
        means = (f"{values[chosen].mean():.2f}" for values in (claimed, is_right, is_listed))
        table.row([f"{low} to {high}", chosen.sum(), *means])


def main() -> None:
    simulated_mixtures()
    many_genomes()
    real_mixtures()
    pure_samples()
    names()
    support()
