"""Saving a result's page as HTML."""

from collections.abc import Iterable

from rankseq.io.output import Destination, open_output
from rankseq.io.results import Result


def write_report(result: Result, destination: Destination, *, command: str = "", inputs: Iterable[object] = ()) -> None:
    """Writes any result as one HTML page that opens offline.

    Parameters
    ----------
    result : Result
    destination : path or binary file
    command : str
        Shown in the footer, to say how the result was made.
    inputs : iterable of paths
        Files that must not be replaced, besides those that the result was made from.

    Examples
    --------
    >>> import io
    >>> from rankseq.retrieve import search
    >>> page = io.BytesIO()
    >>> write_report(search(["wheat", "oat", "rye"], ["what"]), page)
    >>> page.getvalue()[:15]
    b'<!doctype html>'
    """
    html = result.page().html(command)
    with open_output(destination, [*inputs, *result.files]) as file:
        file.write(html.encode())
