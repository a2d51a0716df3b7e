"""Drawings. Each module paints one kind onto a figure, and `save` turns any of them into a file."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from rankseq.io.names import check_drawing
from rankseq.io.output import open_output
from rankseq.io.sequences import Path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Painter: TypeAlias = "Callable[[Figure], object]"

INK = "#222222"
#: Red, for what should catch the eye.
MARK = "#d1495b"
BLUE = "#2b6f9e"
PALE = "#cccccc"
_STYLE = {
    # A dollar sign in a name is not mathematics, and the glyphs of any script survive as SVG text.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rankseq",
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def render(paint: Painter, file: BinaryIO, format: str) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")
        paint(figure := Figure((9, 4), layout="constrained"))
        undated = dict.fromkeys(("Date", "Creator", "Format", "Type")) if format == "svg" else None
        figure.savefig(file, format=format, dpi=110, metadata=undated)


def save(paint: Painter, path: Path, inputs: Iterable[object] = ()) -> None:
    """SVG, PDF or PNG, by the suffix."""
    format = check_drawing(path)
    with open_output(path, inputs) as file:
        render(paint, file, format)


def label(name: object, longest: int = 60) -> str:
    """A name as a drawing shows it: on one line, and not too long."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
