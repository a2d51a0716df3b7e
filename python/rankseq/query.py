"""Boolean expressions over named features: `kinase AND NOT (LRR OR "zinc finger")`.

NOT binds tightest, then AND, then OR. They may be written in any case, or as `!`, `&` and `|`. A term is the words
between two operators, or anything in quotes.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Protocol, Self, TypeVar

from rankseq.errors import UsageError


class _SetLike(Protocol):
    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __xor__(self, other: Self, /) -> Self: ...


Selection = TypeVar("Selection", bound=_SetLike)

_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[()&|!]|[^\s()&|!"]+|\"""")
_OPERATORS = {"or": "|", "and": "&", "not": "!"} | {sign: sign for sign in "()&|!"}
_PRECEDENCE = {"(": 0, "|": 1, "&": 2, "!": 3}
_LONGEST = 100_000


class Query:
    """An expression, parsed by the shunting-yard algorithm.

    >>> items_with = {"kinase": {1, 2, 3}, "zinc finger": {2, 4}}
    >>> Query("kinase AND NOT zinc finger").evaluate(items_with.get, everything={1, 2, 3, 4})
    {1, 3}
    """

    def __init__(self, expression: str) -> None:
        if len(expression) > _LONGEST:
            raise UsageError(f"a query may have {_LONGEST:,} characters")
        self.expression = expression
        #: In postfix order: an operator, or "" and a term.
        self._steps: list[tuple[str, str]] = []
        pending: list[str] = []
        wants_term = True
        for operator, term in self._tokens():
            if operator == "!" and not wants_term:
                # "A NOT B", as literature databases have it.
                self._emit_operators(pending, "&")
                pending.append("&")
            elif (operator in ("", "(", "!")) != wants_term:
                raise self._error(f"{'a term' if wants_term else 'AND or OR'} is missing before {term!r}")
            if operator in ("&", "|", ")"):
                self._emit_operators(pending, "|" if operator == ")" else operator)
            if operator == ")":
                if not pending:
                    raise self._error("a bracket closes that was not opened")
                pending.pop()
            elif operator:
                pending.append(operator)
            else:
                self._steps.append(("", term))
            wants_term = operator not in ("", ")")
        self._emit_operators(pending, "|")
        if wants_term or pending:
            raise self._error("a term is missing at the end" if wants_term else "a bracket is not closed")

    def _tokens(self) -> list[tuple[str, str]]:
        tokens: list[tuple[str, str]] = []
        after_word = False
        for token in _TOKEN.findall(self.expression):
            if token == '"':
                raise self._error("a quote is not closed")
            operator = _OPERATORS.get(token.lower(), "")
            quoted = token[0] == token[-1] in "\"'"
            if after_word and not operator and not quoted:
                tokens[-1] = "", f"{tokens[-1][1]} {token}"
            else:
                tokens.append((operator, token[1:-1] if quoted else token))
            after_word = not operator and not quoted
        return tokens

    def _emit_operators(self, pending: list[str], operator: str) -> None:
        while pending and _PRECEDENCE[pending[-1]] >= _PRECEDENCE[operator]:
            self._steps.append((pending.pop(), ""))

    def _error(self, cause: str) -> UsageError:
        return UsageError(f"in the query {self.expression[:200]!r}, {cause}")

    def evaluate(self, items_with: Callable[[str], Selection], everything: Selection) -> Selection:
        """The items that it selects, given those with each term, as sets or as arrays of Booleans."""
        stack: list[Selection] = []
        for operator, term in self._steps:
            if not operator:
                stack.append(items_with(term))
            elif operator == "!":
                stack[-1] = everything ^ stack[-1]
            else:
                right = stack.pop()
                stack[-1] = stack[-1] & right if operator == "&" else stack[-1] | right
        return stack[0]

    def wanted_terms(self) -> list[str]:
        """The terms that count for a match, and not against it."""
        stack: list[list[tuple[str, bool]]] = []
        for operator, term in self._steps:
            if not operator:
                stack.append([(term, True)])
            elif operator == "!":
                stack[-1] = [(term, not wanted) for term, wanted in stack[-1]]
            else:
                stack[-2:] = [stack[-2] + stack[-1]]
        return list(dict.fromkeys(term for term, wanted in stack[0] if wanted))
