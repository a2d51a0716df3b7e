"""Distances: accuracy on real pairs, close strains and skims, and speed beside simd-sketch and skani."""

import itertools
import re
import shutil
from pathlib import Path

import numpy as np

from benchmarks import genome_sets, genomes
from benchmarks.genome_sets import RAGOUT, Lineage, jukes_cantor, write_draft
from benchmarks.harness import COST_COLUMNS, RANKSEQ, WORK, Table, cost_cells, have, made, measure, shell
from benchmarks.simulate import Rng
from rankseq.phylo import distance_matrix, distance_pairs

KLEBORATE = Path("/usr/share/doc/kleborate/examples/data")
READ_LENGTH = 150


def empty_folder(name: str) -> Path:
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir()
    return WORK / name


def error_cells(errors: list[float]) -> list[str]:
    """The median and the largest size of these relative errors, and their mean."""
    return [f"{np.median(np.abs(errors)):.1%}", f"{np.max(np.abs(errors)):.1%}", f"{np.mean(errors):+.1%}"]


def aligned_by_minimap2(shorter: Path, longer: Path) -> tuple[float, float]:
    """The distance, and the share of the shorter genome that is aligned."""
    name = f"{shorter.name}-{longer.name}.paf"
    made(name, f"minimap2 -t 1 -cx asm20 --eqx --secondary=no <(zcat -f {longer}) <(zcat -f {shorter}) > {name}")
    covered = {contig: np.zeros(len(codes), bool) for contig, codes in genomes.load(shorter).items()}
    counts = dict.fromkeys("=XID", 0)
    for line in (WORK / name).read_text().splitlines():
        contig, _, start, _, strand, *_ = fields = line.split("\t")
        steps = re.findall(r"(\d+)([=XID])", next(field for field in fields if field.startswith("cg:Z:")))
        at = int(start)
        for length, kind in steps if strand == "+" else reversed(steps):
            counts[kind] += int(length)
            covered[contig][at : at + int(length)] |= kind in "=X"
            at += int(length) * (kind != "D")
    return jukes_cantor(counts["X"] / (counts["X"] + counts["="])), float(np.concatenate(list(covered.values())).mean())


def real_species() -> dict[str, list[Path]]:
    klebsiella = [WORK / made(path.stem, f"xzcat {path} > {path.stem}") for path in sorted(KLEBORATE.glob("*.fna.xz"))]
    ragout = {folder.name: sorted(folder.glob("references/*.gz")) for folder in sorted(RAGOUT.iterdir())}
    return {**ragout, "K.pneumoniae": klebsiella}


def real_pairs() -> None:
    errors: dict[str, list[float]] = {"rankseq": [], "skani": []}
    fractions: dict[str, list[float]] = {"rankseq": [], "skani": []}
    has_skani = have("skani")
    for paths in real_species().values():
        by_length = sorted(paths, key=lambda path: sum(map(len, genomes.load(path).values())))
        ours = distance_pairs(by_length).to_frame()
        for (shorter, longer), pair in zip(itertools.combinations(by_length, 2), ours.itertuples(), strict=True):
            distance, fraction = aligned_by_minimap2(shorter, longer)
            found = {"rankseq": (pair.distance, pair.aligned_fraction)}
            if has_skani:
                ani, _, of_query = shell(f"skani dist -t 1 -q {shorter} -r {longer}").splitlines()[1].split("\t")[2:5]
                found["skani"] = (jukes_cantor(1 - float(ani) / 100), float(of_query) / 100)
            for tool, (their_distance, their_fraction) in found.items():
                errors[tool].append(their_distance / distance - 1)
                fractions[tool].append(abs(their_fraction - fraction))
    columns = ["tool", "median error", "largest", "mean", "aligned fraction: median error", "largest"]
    table = Table(f"{len(errors['rankseq'])} real pairs within five species, against minimap2's alignments", columns)
    for tool in filter(errors.get, errors):
        table.row(
            [tool, *error_cells(errors[tool]), f"{np.median(fractions[tool]):.3f}", f"{max(fractions[tool]):.3f}"]
        )


def calibration() -> None:
    rng, truths = np.random.default_rng(10), [0.0001, 0.001, 0.01, 0.05, 0.1, 0.2, 0.3]
    title = "Estimated over true distance, with rates that vary by region and an indel for every 20 substitutions"
    table = Table(title, ["genome", *(f"{truth:.2%}" for truth in truths)])
    for fasta in (genomes.mitogenome(), genomes.plastome(), genomes.ecoli()):
        ancestor = Lineage.of(rng, genome_sets.only_contig(fasta))
        copies = [ancestor.evolved(rng, truth, indels=0.05, genes=0) for truth in truths]
        turned = (genomes.letters(genomes.reverse_complement(np.roll(copy.bases(), 5000))) for copy in copies)
        found = distance_matrix({"ancestor": genomes.letters(ancestor.bases())}, list(turned)).values[:, 0]
        table.row(
            [
                fasta.removesuffix(".fa"),
                *(f"{d / ancestor.distance(copy):.2f}" for d, copy in zip(found, copies, strict=True)),
            ]
        )


def close_strains() -> None:
    rng, folder = np.random.default_rng(13), empty_folder("close_strains")
    tips = list(genome_sets.descendants(rng, Lineage.of(rng, genome_sets.staphylococcus()), 20, 0.00015))
    for number, tip in enumerate(tips):
        write_draft(rng, folder / f"{number:02}.fa", tip.bases())
    found = distance_pairs(folder).to_frame().distance.to_numpy()
    truths = np.array([one.distance(other) for one, other in itertools.combinations(tips, 2)])
    table = Table("Drafts of strains under 0.03% apart", ["substitutions", "pairs", "median error", "largest", "mean"])
    substitutions = truths * len(tips[0].codes)
    for least, most in [(1, 100), (100, 1000)]:
        chosen = (least <= substitutions) & (substitutions < most)
        table.row([f"{least} to {most}", chosen.sum(), *error_cells(list(found[chosen] / truths[chosen] - 1))])


def write_skim(rng: Rng, path: Path, codes: genomes.Codes, depth: float, error_rate: float = 0.005) -> None:
    starts = rng.integers(len(codes) - READ_LENGTH, size=int(depth * len(codes) / READ_LENGTH))
    reads = np.lib.stride_tricks.sliding_window_view(codes, READ_LENGTH)[starts]
    wrong = rng.integers(reads.size, size=rng.poisson(error_rate * reads.size))
    reads.ravel()[wrong] ^= rng.integers(1, 4, len(wrong), np.uint8)
    reads[::2] = 3 - reads[::2, ::-1]
    path.write_bytes(b"".join(b"@r\n%s\n+\n%s\n" % (genomes.letters(read), b"8" * READ_LENGTH) for read in reads))


def skims() -> None:
    rng = np.random.default_rng(14)
    ancestor = Lineage.of(rng, genome_sets.staphylococcus())
    assemblies = {
        f"g{number}": ancestor.evolved(rng, age).bases() for number, age in enumerate([0.005, 0.005, 0.015, 0.02, 0.03])
    }
    wanted = distance_pairs({name: genomes.letters(codes) for name, codes in assemblies.items()}).to_frame().distance
    title = "Skims of genomes 1% to 5% apart, with 0.5% errors, against the distances of their assemblies"
    table = Table(title, ["depth", "median error", "largest", "mean"])
    for depth in (0.5, 2):
        folder = empty_folder("skims")
        for name, codes in assemblies.items():
            write_skim(rng, folder / f"{name}.fq", codes, depth)
        table.row([depth, *error_cells(list(distance_pairs(folder).to_frame().distance / wanted - 1))])


def speed() -> None:
    table = Table("The distances of all against all", ["genomes", "tool", *COST_COLUMNS])
    sets = {
        "300 strains": genome_sets.strains(300),
        "1,000 strains": genome_sets.strains(1000),
        "200 of 40 genera": genome_sets.genera(),
    }
    for label, folder in sets.items():
        ours = measure(f"{RANKSEQ} dist -t 1 {folder}", "out.tsv", runs=3)
        table.row([label, "rankseq", *cost_cells(ours, ours)])
        if have("simd-sketch"):
            table.row(
                [
                    label,
                    "simd-sketch",
                    *cost_cells(measure(f"simd-sketch triangle --fwd -j 1 {folder}/*", "out.tsv", runs=3), ours),
                ]
            )
        # On 1,000 strains skani takes most of an hour.
        if "1,000" not in label and have("skani"):
            table.row(
                [label, "skani", *cost_cells(measure(f"skani triangle -t 1 {folder}/*", "out.tsv", runs=1), ours)]
            )


def main() -> None:
    real_pairs()
    calibration()
    close_strains()
    skims()
    speed()
