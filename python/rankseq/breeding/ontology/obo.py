"""Ontologies in the OBO format, version 1.4."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

from rankseq import _core
from rankseq.breeding.ontology.hierarchy import Ontology, Term
from rankseq.errors import InputError
from rankseq.io.sequences import Path
from rankseq.io.table.cells import iter_lines


def _escape(text: str, reserved: str) -> str:
    return re.sub(rf"[\\{reserved}]", r"\\\g<0>", re.sub(r"[\x00-\x1f]", " ", text).strip())


def _quoted(text: str) -> str:
    return '"' + _escape(text, '"') + '"'


def obo_lines(ontology: Ontology) -> Iterator[str]:
    yield from ("format-version: 1.4", "ontology: effects")
    for term in ontology.terms:
        yield from ("", "[Term]", f"id: {term.id}", f"name: {_escape(term.labels[0], '!{}')}")
        if reasons := [
            f"Under {ontology.terms[parent].labels[0]}: {why}." for parent, why in term.parents.items() if why
        ]:
            yield f"comment: {_escape(' '.join(reasons), '!{}')}"
        yield from (f"synonym: {_quoted(synonym)} EXACT []" for synonym in (*term.labels[1:], *term.synonyms))
        yield from (f"is_a: {ontology.terms[parent].id}" for parent in term.parents)


def read_obo(path: Path) -> Ontology:
    """The terms that are not obsolete, with their exact synonyms and their `is_a` edges."""
    import fastobo

    source = _core.Source(path)
    text = "".join(line.strip() + "\n" for line in iter_lines(source))
    try:
        frames = [
            frame
            for frame in fastobo.load(io.BytesIO(text.encode()), threads=1)
            if isinstance(frame, fastobo.term.TermFrame)
        ]
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None)
        raise InputError(
            f"it is not valid OBO ({getattr(error, 'msg', error)})", source.name, line and f"line {line}"
        ) from error
    terms, parents = list[Term](), list[list[str]]()
    for frame in frames:
        clauses = [(clause.raw_tag(), clause) for clause in frame]
        if not any(tag == "is_obsolete" and clause.obsolete for tag, clause in clauses):
            names = [clause.name.strip() for tag, clause in clauses if tag == "name"] or [str(frame.id)]
            synonyms = [
                clause.synonym.desc for tag, clause in clauses if tag == "synonym" and clause.synonym.scope == "EXACT"
            ]
            terms.append(
                Term(str(frame.id), names[:1], synonyms + [str(c.alt_id) for tag, c in clauses if tag == "alt_id"])
            )
            parents.append([str(clause.term) for tag, clause in clauses if tag == "is_a"])
    if not terms:
        raise InputError("it has no terms", source.name)
    numbers = {term.id: number for number, term in enumerate(terms)}
    for term, ids in zip(terms, parents, strict=True):
        term.parents = {numbers[id]: "" for id in ids if id in numbers}
    return Ontology(terms, source.name, [path])
