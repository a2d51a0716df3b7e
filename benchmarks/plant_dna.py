"""The annotated regions, and larger inputs made of copies of them."""

import gzip
import re
from pathlib import Path

from benchmarks.harness import DATA, made

REGIONS = DATA / "annotation"


def unpacked(name: str) -> str:
    return made(Path(name).name, f"zcat {REGIONS / name}.gz > {Path(name).name}")


def copies(count: int, suffix: str = "fa", region: str = "ath_train") -> str:
    """A region, by default of 6 Mb, or its annotation, so many times under different names."""

    def write(path: Path) -> None:
        text = gzip.decompress((REGIONS / f"{region}.{suffix}.gz").read_bytes())
        with path.open("wb") as file:
            for copy in range(count):
                own = text.replace(region.encode(), b"copy%d" % copy)
                file.write(re.sub(rb"\b(ID|Parent)=", rb"\1=c%d-" % copy, own))

    return made(f"{region}_{count}.{suffix}", write)
