"""The two files of an index. The stored starts count from 1."""

from __future__ import annotations

import os
import zlib

import numpy

from rankseq.arrays import Bytes
from rankseq.errors import InputError
from rankseq.io.sequences import Path
from rankseq.io.stored import StoredKind
from rankseq.segment.index.contents import IndexContents
from rankseq.segment.index.table import LABELLED, ROW, STRANDS, SegmentTable

INDEX_FILES = ("segments.rsx", "dna.rsx")
_TABLE = StoredKind(b"SEGMENTS", 1, "an index of segments")
_DNA = StoredKind(b"SEGMTDNA", 1, "the DNA of an index of segments")
_STORED_TYPES = dict.fromkeys(ROW.names or (), "i4") | {"start": "i8", "end": "i8", "score": "f8", "kind": "i2"}
_STORED_TYPES |= dict.fromkeys(("strand", "within", "phase"), "i1")


def index_paths(folder: Path) -> list[str]:
    return [os.path.join(folder, name) for name in INDEX_FILES]


def write_index(contents: IndexContents, folder: Path) -> None:
    table_path, dna_path = index_paths(folder)
    dna = contents.dna_bytes()
    checksum = zlib.crc32(dna)
    _DNA.save(dna_path, {"checksum": checksum}, {"dna": dna})
    columns = {name: contents.table.rows[name].astype(dtype) for name, dtype in _STORED_TYPES.items()}
    columns["start"] += 1
    settings = {
        "checksum": checksum,
        "contigs": contents.contigs,
        "proteins": contents.proteins,
        "kinds": contents.kinds,
        "classes": contents.classes,
        "text": contents.table.labels,
    }
    _TABLE.save(table_path, settings, columns)


def read_index(folder: Path) -> IndexContents:
    """The DNA is left until it is needed."""
    table_path, dna_path = map(os.path.abspath, index_paths(folder))
    if not os.path.exists(table_path):
        raise InputError("it has no index of segments. `rankseq segment` makes one", os.fspath(folder))
    settings, columns = _TABLE.load(table_path)
    rows = numpy.empty(len(columns["start"]), ROW)
    for name, column in columns.items():
        rows[name] = column
    rows["start"] -= 1
    labels = {name: settings["text"][name] for name in LABELLED}
    # The file's labels may come in any order, and the core counts on that of these two.
    for name, in_order in (("contig", list(settings["contigs"])), ("strand", STRANDS)):
        number_of = {label: number for number, label in enumerate(in_order)}
        rows[name] = numpy.array([number_of[label] for label in labels[name]])[columns[name]]
        labels[name] = in_order
    checksum = settings["checksum"]

    def read_dna() -> Bytes:
        own, arrays = _DNA.load(dna_path)
        if own["checksum"] != checksum:
            raise InputError("it is from another run than segments.rsx. Run `rankseq segment` again", dna_path)
        return arrays["dna"]

    table = SegmentTable(rows, labels)
    return IndexContents(
        table, settings["contigs"], read_dna, settings["proteins"], settings["kinds"], settings["classes"]
    )
