"""Reading the files that users have, and writing files safely."""

from typing import TYPE_CHECKING

from rankseq.lazy import on_first_use

if TYPE_CHECKING:
    from rankseq.io.genotypes import read_genotypes
    from rankseq.io.phenotypes import read_phenotypes
    from rankseq.io.records import iter_records, read_records
    from rankseq.io.strings import read_strings
    from rankseq.io.trees import read_tree

__all__ = ["iter_records", "read_genotypes", "read_phenotypes", "read_records", "read_strings", "read_tree"]
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "genotypes": "read_genotypes",
        "phenotypes": "read_phenotypes",
        "records": "iter_records read_records",
        "strings": "read_strings",
        "trees": "read_tree",
    },
)
