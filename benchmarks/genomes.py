"""The references that the benchmarks use, as FASTA files in the work folder."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import DATA, ROOT, WORK, made
from rankseq.io import read_records

Codes = NDArray[np.uint8]
#: Complementing is 3 - code, and a transition is code ^ 2.
LETTERS = np.frombuffer(b"ACGTN", np.uint8)


def ecoli() -> str:
    """E. coli 536, 4.9 Mb, from Debian's bowtie-examples."""
    return made("ecoli.fa", "zcat /usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz > ecoli.fa")


def chr2r() -> str:
    """A chromosome arm of the fruit fly, 21 Mb, from Debian's augustus-doc."""
    return made("chr2R.fa", "cp /usr/share/doc/augustus/tutorial/data/chr2R.fa chr2R.fa")


def mitogenome() -> str:
    return made("mito.fa", f"zcat '{ROOT}/python/rankseq/data/human.fa.gz' > mito.fa")


def plastome() -> str:
    return made("plastome.fa", f"zcat '{DATA}/reads/nuphar_plastid_illumina/reference.fa.gz' > plastome.fa")


def load(path: str | Path) -> dict[str, Codes]:
    table = np.full(256, 4, np.uint8)
    table[LETTERS] = range(5)
    return {str(record.id): table[np.frombuffer(bytes(record.seq), np.uint8)] for record in read_records(WORK / path)}


def letters(codes: Codes) -> bytes:
    return LETTERS[codes].tobytes()


def write_fasta(path: Path, records: Iterable[tuple[str, Codes]], width: int = 2**31) -> None:
    with path.open("wb") as file:
        for name, codes in records:
            text = letters(codes)
            file.write(b">%s\n" % name.encode())
            file.writelines(text[at : at + width] + b"\n" for at in range(0, len(text), width))


def reverse_complement(codes: Codes) -> Codes:
    return np.where(codes < 4, 3 - codes, codes)[::-1].astype(np.uint8)
