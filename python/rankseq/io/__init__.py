"""Reading the files that users have, and writing files safely."""

from rankseq.io.records import iter_records, read_records
from rankseq.io.trees import read_tree

__all__ = ["iter_records", "read_records", "read_tree"]
