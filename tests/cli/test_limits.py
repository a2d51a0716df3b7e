"""Input past a stated limit, most of it endless, is refused within a minute and a few gigabytes."""

import shutil
import subprocess
import zipfile

import pytest
from conftest import CASES, ENVIRONMENT

ENDLESS = "tr '\\0' A < /dev/zero"
SHORT_GENOMES = "seq -f '>%.0f@ACGTTGCATGCCGATTACAGGCTTAACG' {} | tr @ '\\n'"
LIMITS = {
    "a name": (f"(printf '>'; {ENDLESS}) | rankseq dist -", "line 1: the line is longer than 1 MiB"),
    "a later name": (f"(printf '>a\\nA\\n>'; {ENDLESS}) | rankseq orfs -", "line 3: the line is longer than 1 MiB"),
    "a read's name": ("printf '>%0255d\\nACGT' 1 | rankseq align clean.fa -", "254 characters"),
    "a record on one line": (f"(echo '>a'; {ENDLESS}) | rankseq index - -o a.rsi", "longer than 2,048 MiB"),
    "a record": (f"(echo '>a'; yes $({ENDLESS} | head -c 9999)) | rankseq codons -", "2,147,483,647 letters"),
    "contigs": ("seq -f '>%.0f@A' 99999999 | tr @ '\\n' | rankseq dist -", "more than 20,000,000 records"),
    "a deep tree": ("head -c 9000000 /dev/zero | tr '\\0' '(' | rankseq place - clean.fa clean.fa", "4,000,000 nodes"),
    "a wide tree": ("(echo '('; seq -s, 5000000) | rankseq place - clean.fa clean.fa", "4,000,000 nodes"),
    "a tree's text": (f"{ENDLESS} | rankseq place - clean.fa clean.fa", "larger than 256 MiB"),
    "a matrix to compute": (f"{SHORT_GENOMES.format(33_000)} | rankseq dist -", "1,073,741,824 cells"),
    "a tree to build": (f"{SHORT_GENOMES.format(33_000)} | rankseq tree -", "1,073,741,824 cells"),
    "support values": (f"{SHORT_GENOMES.format(4001)} | rankseq tree - -b 9", "4,000"),
    "a matrix to read": ("echo 100001 | rankseq tree -", "100,000 taxa"),
    "a matrix's row": (f"{ENDLESS} | rankseq tree -", "longer than 256 MiB"),
    "an annotation's row": (f"{ENDLESS} | rankseq genes clean.fa --annotation -", "longer than 16 MiB"),
    "a table's row": (f"{ENDLESS} | rankseq ontology -", "longer than 256 MiB"),
    "a pattern": (
        "(printf 'name,pattern\\na,'; yes C-x | head -500000 | paste -sd-) | rankseq tag amino_acids.fa --patterns -",
        "10,000 characters",
    ),
    "a pattern's repeats": (
        "printf 'name\\tpattern\\na\\t((A{1000}){1000}){1000}|M' | rankseq tag amino_acids.fa --patterns -",
        "too large",
    ),
    "a string": (f"{ENDLESS} | head -c 1000001 | rankseq search - clean.fa", "1,000,000 letters"),
    "matches": ("seq 9999 > a; rankseq search a a -k 9999", "50,000,000 matches"),
    "a hierarchy": ("seq 30001 | rankseq cluster - -k 2", "the limit is 30,000"),
    "labels": ("(echo label; seq 100001) | rankseq ontology -", "100,000 labels"),
}


def refusal(script, folder, gigabytes=5):
    for name in ("clean.fa", "amino_acids.fa"):
        shutil.copy(CASES / "fasta" / name, folder)
    # Arenas and BLAS reserve address space for each core.
    capped = f'ulimit -v {gigabytes << 20}; rankseq() {{ timeout 60 rankseq "$@"; }}; {script}'
    environment = ENVIRONMENT | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    done = subprocess.run(["bash", "-c", capped], cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr[-500:]
    return done.stderr


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit(tmp_path, limit):
    script, message = LIMITS[limit]
    assert message in refusal(script, tmp_path)


def test_a_workbook_that_unpacks_to_gigabytes(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for part in range(9):
            archive.writestr(f"xl/worksheets/sheet{part}.xml", bytes(1 << 27))
    assert "1 GiB" in refusal("rankseq ontology a.xlsx", tmp_path)


@pytest.mark.parametrize(
    "script",
    [
        LIMITS["a record"][0],
        LIMITS["a record on one line"][0],
        f"{SHORT_GENOMES.format(30_000)} | rankseq dist -",
        "echo 99999 | rankseq tree -",
        "yes | head -c 200000000 | rankseq search - clean.fa",
    ],
)
def test_input_within_the_limits_but_past_the_memory(tmp_path, script):
    assert "not enough memory" in refusal(script, tmp_path, gigabytes=1)
