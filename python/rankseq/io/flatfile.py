"""GenBank and EMBL, through Biopython."""

from __future__ import annotations

import io
import warnings
from typing import TYPE_CHECKING

from rankseq import _core
from rankseq.errors import InputError

if TYPE_CHECKING:
    from Bio.SeqRecord import SeqRecord

FLAT_FILE_FORMATS = ("genbank", "embl")


def parse_flat_file(source: _core.Source) -> list[SeqRecord]:
    from Bio import BiopythonParserWarning, SeqIO

    text = source.read().decode("utf-8", errors="replace")
    if not text.rstrip().endswith("//"):
        raise InputError("the last record has no closing '//'. Is the download complete?", source.name)
    records: list[SeqRecord] = []
    with warnings.catch_warnings():
        # Biopython only warns when bases are missing. Its other warnings are about annotation.
        warnings.simplefilter("ignore", BiopythonParserWarning)
        warnings.filterwarnings("error", "Expected sequence length", BiopythonParserWarning)
        try:
            for record in SeqIO.parse(io.StringIO(text.lstrip(), newline=None), source.format):
                if not record.seq.defined:
                    raise InputError("it has annotation but no sequence")
                # Plasmid editors write a dot for the accession.
                record.id = record.name if record.id in (".", "") else record.id
                records.append(record)
        except (ValueError, AssertionError, LookupError, OverflowError, BiopythonParserWarning) as error:
            cause = str(error) or f"it is not valid {source.format}"
            raise InputError(cause, source.name, f"record {len(records) + 1}") from error
    return records
