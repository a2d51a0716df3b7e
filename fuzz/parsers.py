"""Feeds bytes to the parser that `PARSER` names. A refusal is fine, and any other exception is not."""

import contextlib
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["rankseq"]):
    from rankseq import InputError, InputWarning
    from rankseq.io import read_genotypes, read_phenotypes
    from rankseq.io.taxonomy import read_taxonomy
    from rankseq.phylo import build_tree
    from rankseq.query import Query
    from rankseq.retrieve.features import read_features
    from rankseq.segment import read_genes, tag


def table(path: Path) -> None:
    for read in (read_phenotypes, lambda path: read_taxonomy(path, ["a"]), lambda path: read_features(path).boolean):
        with contextlib.suppress(InputError):
            read(path)


def query(path: Path) -> None:
    try:
        parsed = Query(path.read_text(errors="replace"))
    except ValueError:
        return
    assert parsed.evaluate(lambda term: {len(term) % 3}, {0, 1, 2}) <= {0, 1, 2}
    parsed.wanted_terms()


PARSERS: dict[str, Callable[[Path], object]] = {
    "table": table,
    "genotypes": read_genotypes,
    "matrix": lambda path: build_tree(path, threads=1),
    "prosite": lambda path: tag([b"MCDEWWCAADEKKKKKKNGSA"], path, threads=1),
    "genbank": lambda path: read_genes(path, path, output=os.devnull, threads=1),
    "query": query,
}


def main() -> None:
    parse = PARSERS[os.environ["PARSER"]]
    warnings.simplefilter("ignore", InputWarning)
    with tempfile.NamedTemporaryFile() as file:

        def try_one(content: bytes) -> None:
            Path(file.name).write_bytes(content)
            with contextlib.suppress(InputError):
                parse(Path(file.name))

        atheris.Setup(sys.argv, try_one)
        atheris.Fuzz()


main()
