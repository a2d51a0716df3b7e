"""What rankseq raises and warns about."""

import warnings
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """Input that cannot be read right: which file, where in it, and why."""

    def __init__(self, cause: str, file: str | None = None, record: str | None = None) -> None:
        super().__init__(cause, file, record)
        self.cause = cause
        self.file = file
        self.record = record

    def __str__(self) -> str:
        place = ", ".join(part for part in (self.file, self.record) if part)
        return f"{place}: {self.cause}" if place else self.cause


class UsageError(ValueError):
    """Arguments that make no sense, whatever the input. Any other `ValueError` is a bug of ours."""


class InputWarning(UserWarning):
    """Input that was read, with a change that the user should know of."""


def warn_of(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=3)


def few(names: Sequence[object], most: int = 5) -> str:
    """The first of many names, for a message."""
    return ", ".join(map(str, names[:most])) + ", ..." * (len(names) > most)


def require_fitted(model: object, attribute: str) -> None:
    if not hasattr(model, attribute):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"this {type(model).__name__} is not fitted yet. Call fit first")
