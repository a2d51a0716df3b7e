"""Reads and writes terms in the OBO format, version 1.4."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence

from rankseq import _core
from rankseq.breeding.ontology.terms import Term
from rankseq.errors import InputError
from rankseq.io.lines import iter_lines

#: These begin a comment or a qualifier in an unquoted value.
_RESERVED = "!{}"


def obo_lines(terms: Sequence[Term]) -> Iterator[str]:
    yield from ("format-version: 1.4", "ontology: effects")
    for term in terms:
        yield from ("", "[Term]", f"id: {term.id}", f"name: {_escape(term.labels[0], _RESERVED)}")
        yield from (f"alt_id: {id}" for id in term.alt_ids)
        if reasons := [f"Under {terms[parent].labels[0]}: {why}." for parent, why in term.parents.items() if why]:
            yield f"comment: {_escape(' '.join(reasons), _RESERVED)}"
        yield from (f"synonym: {_quote(synonym)} EXACT []" for synonym in (*term.labels[1:], *term.synonyms))
        yield from (f"is_a: {terms[parent].id}" for parent in term.parents)


def _escape(text: str, reserved: str) -> str:
    return re.sub(rf"[\\{reserved}]", r"\\\g<0>", re.sub(r"[\x00-\x1f]", " ", text).strip())


def _quote(text: str) -> str:
    return '"' + _escape(text, '"') + '"'


def read_terms(source: _core.Source) -> list[Term]:
    """The terms that are not obsolete. Stanzas with one ID are one term, as the format lays down."""
    import fastobo

    text = "".join(line.strip() + "\n" for line in iter_lines(source))
    try:
        frames = list(fastobo.load(io.BytesIO(text.encode()), threads=1))
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None)
        cause = f"it is not valid OBO ({getattr(error, 'msg', error)})"
        raise InputError(cause, source.name, line and f"line {line}") from error

    by_id: dict[str, Term] = {}
    edges = []
    obsolete = set()
    for frame in frames:
        if not isinstance(frame, fastobo.term.TermFrame):
            continue
        term = by_id.setdefault(str(frame.id), Term(str(frame.id), []))
        for clause in frame:
            match clause.raw_tag():
                case "name" if not term.labels:
                    term.labels.append(clause.name.strip())
                case "synonym" if clause.synonym.scope == "EXACT":
                    term.synonyms.append(clause.synonym.desc)
                case "alt_id":
                    term.alt_ids.append(str(clause.alt_id))
                case "is_a":
                    edges.append((term, str(clause.term)))
                case "is_obsolete" if clause.obsolete:
                    obsolete.add(term.id)

    terms = [term for term in by_id.values() if term.id not in obsolete]
    if not terms:
        raise InputError("it has no terms", source.name)
    positions = {id: position for position, term in enumerate(terms) for id in term.alt_ids}
    positions |= {term.id: position for position, term in enumerate(terms)}
    for term, parent in edges:
        if parent in positions:
            term.parents[positions[parent]] = ""
    for term in terms:
        term.labels = term.labels or [term.id]
    return terms
