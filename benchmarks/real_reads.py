"""Real short reads on their own references, one file of mates at a time, against bwa mem's places."""

from benchmarks.aligners import SAM, available, command, primaries
from benchmarks.harness import DATA, Table, cost_cells, made, measure

SETS = ["nuphar_plastid_illumina", "brachypodium_plastid_illumina", "mammoth_mito_illumina"]


def reference_of(name: str) -> str:
    return made(f"{name}.fa", f"zcat -f '{DATA}/reads/{name}'/reference.fa* > {name}.fa")


def main() -> None:
    columns = ["reads", "tool", "seconds", "times ours", "% mapped", "% of bwa's MAPQ 30+ reads at its place"]
    table = Table("Real short reads", columns)
    for name, mate in ((name, mate) for name in SETS for mate in (1, 2)):
        results = {}
        for tool in available("bwa mem", "minimap2"):
            cost = measure(command(tool, reference_of(name), f"'{DATA}/reads/{name}/reads_{mate}.fq.gz'"), SAM)
            results[tool] = cost, list(primaries())
        for tool, (cost, records) in results.items():
            pairs = zip(records, results.get("bwa mem", results[tool])[1], strict=True)
            same = [
                not ours.is_unmapped
                and ours.is_reverse == theirs.is_reverse
                and ours.get_overlap(theirs.reference_start, theirs.reference_end) > 0
                for ours, theirs in pairs
                if theirs.mapping_quality >= 30
            ]
            mapped = sum(not record.is_unmapped for record in records) / len(records)
            timing = cost_cells(cost, results["rankseq"][0])[:2]
            table.row(
                [
                    f"{name.partition('_')[0]} {mate}",
                    tool,
                    *timing,
                    f"{100 * mapped:.2f}",
                    f"{100 * sum(same) / len(same):.2f}",
                ]
            )
