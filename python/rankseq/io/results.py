"""The base of every result."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from rankseq import draw
from rankseq.draw.page import Page, sentence
from rankseq.errors import UsageError
from rankseq.io.output import Destination
from rankseq.io.sequences import Path

if TYPE_CHECKING:
    import pandas

    from rankseq.arrays import Values

#: A table, by the names of its columns. Each is a list or an array, and all have one length.
Columns: TypeAlias = "Mapping[str, Sequence[object] | Values]"

# Arrays become Python objects this many cells at a time, so that writing needs little memory.
_BATCH_CELLS = 200_000


class Result(ABC):
    """What an analysis returns: a summary, a table, a file and a report page.

    A subclass is a frozen dataclass that defines `files`, `describe` and `to_columns`. It overrides `page` to add a
    picture, and `write` if it has a format of its own.

    Examples
    --------
    >>> import rankseq
    >>> result = rankseq.retrieve.search(["wheat", "oat", "rye"], ["what"], k=2)
    >>> result.to_columns()["match"]
    ['wheat', 'oat']
    """

    #: The significant digits of the numbers that `write` puts in text.
    digits: ClassVar[int] = 6

    if TYPE_CHECKING:

        @property
        def files(self) -> Sequence[object]:
            """The inputs. No method replaces one that is a file."""

    @abstractmethod
    def describe(self) -> str:
        """The summary that the command prints."""

    @abstractmethod
    def to_columns(self) -> Columns:
        """The table, as a list or an array for each column."""

    def to_frame(self) -> pandas.DataFrame:
        """The table, as a DataFrame."""
        import pandas

        return pandas.DataFrame(dict(self.to_columns()))

    def write(self, destination: Destination) -> None:
        """Writes the table as TSV or, by the suffix, as CSV or a workbook."""
        write_columns(destination, self.to_columns(), self.files, self.digits)

    def page(self) -> Page:
        """The content of the report, which `rankseq.report.write_report` saves as HTML."""
        answer, *details = self.describe().splitlines()
        return Page(type(self).__name__, sentence(answer), details=details, tables={"Table": self.to_frame()})

    def draw(self, path: Path) -> None:
        """Saves the report's picture as SVG, PDF or PNG, by the suffix."""
        paint = self.page().paint
        if paint is None:
            raise UsageError(f"this {type(self).__name__} has no picture")
        draw.save(paint, path, self.files)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {'; '.join(self.describe().splitlines())}>"


def write_columns(destination: Destination, columns: Columns, inputs: Iterable[object], digits: int = 6) -> None:
    from rankseq.io.table import write_table

    write_table(destination, list(columns), _rows_of(columns), inputs, digits)


def columns_of_rows(names: Sequence[str], rows: Iterable[Sequence[object]]) -> Columns:
    """For a small table that is easier to make a row at a time."""
    table = list(rows)
    return {name: [row[at] for row in table] for at, name in enumerate(names)}


def columns_of_frame(frame: pandas.DataFrame) -> Columns:
    """The columns of a DataFrame, without its index. A repeated name gets an underscore."""
    columns: dict[str, Values] = {}
    for heading, column in frame.items():
        name = str(heading)
        while name in columns:
            name += "_"
        columns[name] = column.to_numpy()
    return columns


def _rows_of(columns: Columns) -> Iterator[Sequence[object]]:
    step = _BATCH_CELLS // max(len(columns), 1) + 1
    for start in range(0, max(map(len, columns.values()), default=0), step):
        batch = (column[start : start + step] for column in columns.values())
        yield from zip(*(part if isinstance(part, Sequence) else part.tolist() for part in batch), strict=True)
