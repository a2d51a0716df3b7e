"""The annotated regions, and larger inputs made of copies of them."""

import gzip
from pathlib import Path

from benchmarks.harness import DATA, made

REGIONS = DATA / "annotation"


def unpacked(name: str) -> str:
    return made(Path(name).name, f"zcat {REGIONS / name}.gz > {Path(name).name}")


def copies(count: int, suffix: str = "fa") -> str:
    """The 6 Mb of `ath_train`, or its annotation, so many times under different names."""

    def write(path: Path) -> None:
        text = gzip.decompress((REGIONS / f"ath_train.{suffix}.gz").read_bytes())
        with path.open("wb") as file:
            for copy in range(count):
                own = text.replace(b"ath_train", b"copy%d" % copy)
                file.write(own.replace(b"=gene-", b"=g%d-" % copy).replace(b"=rna-", b"=r%d-" % copy))

    return made(f"ath_{count}.{suffix}", write)
