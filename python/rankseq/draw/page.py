"""The one shape of a report: the answer, a picture, tables, and then how it was made."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rankseq import _core, draw

if TYPE_CHECKING:
    import pandas

# A page shows this many rows of a table, so that it opens at once.
_MOST_ROWS = 100


@dataclass(frozen=True)
class Page:
    """The content of a report. Every result makes its own, with `page()`.

    Parameters
    ----------
    title : str
    answer : str
        What was found, in one sentence.
    paint : callable, optional
        Draws the picture on a Matplotlib figure.
    caption : str
        How to read the picture.
    details : sequence of str
        Sentences that are listed under the picture.
    tables : mapping of str to DataFrame
        By title. Empty ones are left out.

    Examples
    --------
    >>> '<p class="answer">3 &lt; 4.</p>' in Page("Sums", "3 < 4.").html()
    True
    """

    title: str
    answer: str
    paint: draw.Painter | None = None
    caption: str = ""
    details: Sequence[str] = ()
    tables: Mapping[str, pandas.DataFrame] = field(default_factory=dict)

    def html(self, command: str = "") -> str:
        """A page that needs no other file and runs no script, with `command` in its footer."""
        from importlib.resources import files

        import jinja2

        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["cell"] = _format_cell
        template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
        svg = self.paint and _inline_svg(self.paint)
        return template.render(page=self, svg=svg, most_rows=_MOST_ROWS, command=command, version=_core.__version__)


def sentence(text: str) -> str:
    """With a capital and a full stop."""
    return f"{text[0].upper()}{text[1:]}."


def _inline_svg(paint: draw.Painter) -> str:
    picture = io.BytesIO()
    draw.render(paint, picture, "svg")
    # Matplotlib has escaped the text within.
    return "<svg" + picture.getvalue().decode().partition("<svg")[2]


def _format_cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value % 1 and abs(value) < 1000:
        return f"{value:.3g}"
    return f"{value:,.0f}" if isinstance(value, int | float) else draw.label(value, 200)
