"""Sets of strings in any script: words, genes or proteins."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias, cast

from rankseq import _core
from rankseq.errors import InputError, warn_of
from rankseq.io.sequences import Sequences, is_one_sequence, is_parsed_in_python, is_path, open_sequences


@dataclass(frozen=True)
class Strings:
    """Strings with names, as `read_strings` gives them."""

    texts: _core.Texts
    #: What stands for them in messages.
    label: str
    #: Whether they were sequence records, whose case means nothing.
    folded: bool = False
    file: object = None

    def __len__(self) -> int:
        return len(self.texts)

    def names(self, indices: Iterable[int] | None = None) -> list[str]:
        return self.texts.names(list(range(len(self)) if indices is None else indices))

    def take(self, indices: Iterable[int]) -> Strings:
        return replace(self, texts=self.texts.take(list(indices)))

    def to_list(self) -> list[str]:
        return self.texts.strings()

    def fold(self) -> Strings:
        """The same names, with the letters as a FASTA file of them would give them."""
        if self.folded:
            return self
        records = [("-", string.encode()) for string in self.to_list()]
        texts, _ = _core.Texts.from_records(_core.Reader.from_memory(self.label, records, "text"), False)
        if len(texts) < len(self):
            raise InputError("a string has no letters, so it cannot be compared with sequences", self.label)
        return replace(self, texts=_core.Texts(texts.strings(), self.names()), folded=True)


#: A `str` on its own is a path. In a list, an array or a mapping from names, it is the string itself.
StringsLike: TypeAlias = "Strings | Sequences"


def read_strings(strings: StringsLike, label: str = "the strings", *, as_reference: bool = False) -> Strings:
    """Reads strings in any script: words, genes or proteins.

    Lines and `str`s are taken literally, and are their own names. Sequence records are put in upper case, lose their
    gaps, and have T for the U of RNA.

    Parameters
    ----------
    strings : path, iterable or mapping
        A file of sequences or of one string a line; or strings in memory, or a mapping from names to them.
    label : str
        What stands for strings in memory in messages.
    as_reference : bool
        Refuse a file without strings, and FASTA that repeats a name.

    Returns
    -------
    Strings

    Examples
    --------
    >>> read_strings({"a": "wheat", "b": "rye"}).names()
    ['a', 'b']
    """
    if isinstance(strings, Strings):
        return strings
    if is_path(strings):
        source = _core.Source(strings)
        if is_parsed_in_python(source):
            texts, notes = _core.Texts.from_records(open_sequences(source, label, "text"), as_reference)
        else:
            texts, notes = _core.Texts.read(source, as_reference)
        if as_reference and not len(texts):
            raise InputError("it is empty", source.name)
        warn_of(notes)
        return Strings(texts, source.name, texts.has_names(), strings)
    names = [str(name) for name in strings] if isinstance(strings, Mapping) else None
    items = _as_list(strings.values() if isinstance(strings, Mapping) else strings, label)
    if items and all(hasattr(item, "reverse_complement") for item in items):
        records = cast("Sequences", strings if names else items)
        texts, notes = _core.Texts.from_records(open_sequences(records, label, "text"), False)
        warn_of(notes)
        return Strings(texts, label, folded=True)
    plain = [item if type(item) is str else _as_text(item, label, at) for at, item in enumerate(items, 1)]
    return Strings(_core.Texts(plain, names), label)


def fold_alike(x: Strings, y: Strings) -> tuple[Strings, Strings]:
    """Two sets to compare. If one is sequence records, the case of the other means nothing either."""
    return (x.fold(), y.fold()) if x.folded or y.folded else (x, y)


def _as_list(strings: object, label: str) -> list[object]:
    if is_one_sequence(strings):
        return [strings]
    if getattr(strings, "ndim", 1) == 2:
        import numpy

        table = numpy.asarray(strings)
        if table.shape[1] != 1:
            raise InputError(f"a table of strings must have one column, not {table.shape[1]}", label)
        return list(table[:, 0])
    if not isinstance(strings, Iterable):
        raise TypeError(f"expected a path or strings, not {type(strings).__name__}")
    return list(strings)


def _as_text(item: object, label: str, number: int) -> str:
    if not is_one_sequence(item):
        raise InputError(f"{item!r} is not a string", label, f"item {number}")
    return item.decode("latin-1") if isinstance(item, bytes | bytearray) else str(getattr(item, "seq", item))
