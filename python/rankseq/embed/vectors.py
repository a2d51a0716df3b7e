"""Strings with their vectors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy.lib.format

from rankseq.arrays import Floats
from rankseq.draw.page import Page
from rankseq.io.names import suffix_of
from rankseq.io.output import Destination, open_output
from rankseq.io.results import Columns, Result
from rankseq.io.strings import Strings


@dataclass(frozen=True, repr=False)
class Vectors(Result):
    """The result of `StringEmbedding.embed`.

    Attributes
    ----------
    names : list of str
    values : array of float
        A row for each string.

    Examples
    --------
    >>> from rankseq.embed import StringEmbedding
    >>> StringEmbedding(n_components=2, method="pivot-euclidean").fit(["oat", "rye"]).embed(["oats"]).to_frame()
       name   x1   x2
    0  oats  1.0  4.0
    """

    digits: ClassVar = 8

    _strings: Strings
    values: Floats
    #: The metric and the method, in words.
    method: str

    @property
    def names(self) -> list[str]:
        return self._strings.names()

    @property
    def files(self) -> list[object]:
        return [self._strings.file]

    def to_columns(self) -> Columns:
        return {"name": self.names, **{f"x{axis}": column for axis, column in enumerate(self.values.T, 1)}}

    def write(self, destination: Destination) -> None:
        """Writes a table or, for the suffix .npy, the array alone."""
        if suffix_of(destination) != "npy":
            return super().write(destination)
        with open_output(destination, self.files) as file:
            numpy.lib.format.write_array(file, self.values, allow_pickle=False)

    def describe(self) -> str:
        return f"{len(self.values):,} strings in {self.values.shape[1]} dimensions, by {self.method}"

    def page(self) -> Page:
        from rankseq.draw.vectors import paint_vectors

        answer = f"Each of {len(self.values):,} strings is now {self.values.shape[1]} numbers."
        paint = partial(paint_vectors, names=self.names, vectors=self.values)
        caption = "The vectors on their two principal axes. Strings that look close may differ along the others."
        return Page("Embedding", answer, paint, caption, [self.describe()], {"Vectors": self.to_frame().iloc[:, :11]})
