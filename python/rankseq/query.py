"""Boolean expressions over named features: `kinase AND NOT (LRR OR "zinc finger")`.

NOT binds tightest, then AND, then OR. They may be written in any case, or as `!`, `&` and `|`. A term is the words
between two operators, or anything in quotes.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Protocol, Self, TypeVar

from rankseq.errors import UsageError


class _Selection(Protocol):
    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __xor__(self, other: Self, /) -> Self: ...


Selection = TypeVar("Selection", bound=_Selection)

_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[()&|!]|[^\s()&|!"]+|\"""")
_OPERATORS = {"or": "|", "and": "&", "not": "!"} | {sign: sign for sign in "()&|!"}
_BINDING = {"(": 0, "|": 1, "&": 2, "!": 3}
_LONGEST = 100_000


class Query:
    """A parsed expression.

    >>> holders = {"kinase": {1, 2, 3}, "zinc finger": {2, 4}}
    >>> Query("kinase AND NOT zinc finger").evaluate(holders.get, everything={1, 2, 3, 4})
    {1, 3}
    """

    def __init__(self, expression: str) -> None:
        if len(expression) > _LONGEST:
            raise UsageError(f"a query may have {_LONGEST:,} characters")
        self.expression = expression
        #: In postfix order: an operator, or "" and a term.
        self._steps: list[tuple[str, str]] = []
        waiting: list[str] = []
        wants_term = True
        for operator, term in self._tokens():
            if operator == "!" and not wants_term:
                # "A NOT B", as literature databases have it.
                self._unwind(waiting, "&")
                waiting.append("&")
            elif (operator in ("", "(", "!")) != wants_term:
                raise self._fault(f"{'a term' if wants_term else 'AND or OR'} is missing before {term!r}")
            if operator in ("&", "|", ")"):
                self._unwind(waiting, "|" if operator == ")" else operator)
            if operator == ")":
                if not waiting:
                    raise self._fault("a bracket closes that was not opened")
                waiting.pop()
            elif operator:
                waiting.append(operator)
            else:
                self._steps.append(("", term))
            wants_term = operator not in ("", ")")
        self._unwind(waiting, "|")
        if wants_term or waiting:
            raise self._fault("a term is missing at the end" if wants_term else "a bracket is not closed")

    def _tokens(self) -> list[tuple[str, str]]:
        tokens, after_word = list[tuple[str, str]](), False
        for token in _TOKEN.findall(self.expression):
            if token == '"':
                raise self._fault("a quote is not closed")
            operator, quoted = _OPERATORS.get(token.lower(), ""), token[0] == token[-1] in "\"'"
            if after_word and not operator and not quoted:
                tokens[-1] = "", f"{tokens[-1][1]} {token}"
            else:
                tokens.append((operator, token[1:-1] if quoted else token))
            after_word = not operator and not quoted
        return tokens

    def _unwind(self, waiting: list[str], operator: str) -> None:
        while waiting and _BINDING[waiting[-1]] >= _BINDING[operator]:
            self._steps.append((waiting.pop(), ""))

    def _fault(self, cause: str) -> UsageError:
        return UsageError(f"in the query {self.expression[:200]!r}, {cause}")

    def evaluate(self, holders: Callable[[str], Selection], everything: Selection) -> Selection:
        """What the expression selects, given what each term does. Selections are sets, or arrays of Booleans."""
        stack: list[Selection] = []
        for operator, term in self._steps:
            if not operator:
                stack.append(holders(term))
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
