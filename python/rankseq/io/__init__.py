"""Reading the files that users have, and writing files safely."""

from rankseq.io.records import iter_records, read_records

__all__ = ["iter_records", "read_records"]
