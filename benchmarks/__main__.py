import importlib
import sys
import warnings

import rankseq
from benchmarks.harness import WORK, describe_machine

NAMES = [
    "survey",
    "short_reads",
    "real_reads",
    "exact",
    "diverged",
    "pairs",
    "repeats",
    "human",
    "huge",
    "long_reads",
    "variants",
    "human_filter",
    "score",
    "mixtures",
    "distances",
    "trees",
    "joining",
    "placement",
    "amplicons",
    "gene_finding",
    "segmenting",
    "tags",
    "ontology",
    "actuators",
    "actuator_heuristics",
    "genotype_files",
    "genomic",
    "effects",
    "embedding",
    "strings",
]

chosen = sys.argv[1:] or NAMES
if unknown := set(chosen) - set(NAMES):
    sys.exit(f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")
warnings.simplefilter("ignore", rankseq.InputWarning)
WORK.mkdir(parents=True, exist_ok=True)
print(describe_machine())
for name in chosen:
    importlib.import_module(f"benchmarks.{name}").main()
