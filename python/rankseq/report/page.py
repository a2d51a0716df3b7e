"""The one shape of a report: the answer, a picture, tables, and then how it was made."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

import pandas

from rankseq import _core, draw

_MOST_ROWS = 100


@dataclass(frozen=True)
class Page:
    title: str
    #: One sentence.
    answer: str
    paint: draw.Painter
    #: How to read the picture.
    caption: str
    details: Sequence[str] = ()
    tables: Mapping[str, pandas.DataFrame] = field(default_factory=dict)

    def html(self, command: str) -> str:
        """It needs no other file, and runs no script."""
        import jinja2

        draw.render(self.paint, picture := io.BytesIO(), "svg")
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["cell"] = _cell
        template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
        # Matplotlib has escaped the text within.
        svg = "<svg" + picture.getvalue().decode().partition("<svg")[2]
        return template.render(page=self, svg=svg, most_rows=_MOST_ROWS, command=command, version=_core.__version__)


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value % 1 and abs(value) < 1000:
        return f"{value:.3g}"
    return f"{value:,.0f}" if isinstance(value, int | float) else draw.label(value, 200)
