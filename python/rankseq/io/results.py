"""What every result that is a table can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar

from rankseq.io.output import Destination
from rankseq.io.table import write_table

if TYPE_CHECKING:
    import pandas


class Result(ABC):
    columns: ClassVar[Sequence[str]]
    #: Of the numbers in text.
    digits: ClassVar[int] = 6

    @abstractmethod
    def rows(self) -> Iterable[Sequence[object]]: ...

    @abstractmethod
    def describe(self) -> str:
        """The summary that the command prints."""

    def to_frame(self) -> pandas.DataFrame:
        import pandas

        return pandas.DataFrame(list(self.rows()), columns=list(self.columns))

    def write(self, destination: Destination) -> None:
        """TSV, or CSV or a workbook by the suffix. It refuses to replace a file that the result was made from."""
        write_table(destination, self.columns, self.rows(), getattr(self, "files", ()), self.digits)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.describe()}>"
