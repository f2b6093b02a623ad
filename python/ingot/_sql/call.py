"""A function's call, as the rules that translate it see it.

A rule gives SQL for the target in which `{0}`, `{1}` and so on stand for the arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass


class Untranslatable(Exception):
    """`what` names the construct, and `word` is a token of the SQL by which to find its place."""

    def __init__(self, what: str, hint: str | None = None, word: str = "") -> None:
        super().__init__(what)
        self.what = what
        self.hint = hint
        self.word = word


@dataclass(frozen=True)
class Argument:
    string: str | None = None  # the value of a string literal
    integer: int | None = None  # or of an integer literal


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Sequence[Argument]
    source: str
    target: str

    def __len__(self) -> int:
        return len(self.arguments)

    def pick(self, postgres: str, duckdb: str) -> str:
        return postgres if self.target == "postgres" else duckdb

    def string(self, index: int) -> str:
        value = self.arguments[index].string
        if value is None:
            raise self._needs(index, "a string")
        return value

    def integer(self, index: int, default: int) -> int:
        value = self.arguments[index].integer if index < len(self) else default
        if value is None:
            raise self._needs(index, "an integer")
        return value

    def _needs(self, index: int, kind: str) -> Untranslatable:
        if self.name == "[]":
            return Untranslatable("a computed index", f"write it as {kind}")
        return Untranslatable(
            f"{self.name}() with a computed argument", f"write argument {index + 1} as {kind}"
        )

    def text(self, index: int) -> str:
        """The argument as text. `||` spells a boolean out, and fails on an array."""
        value = f"{{{index}}}"
        if self.arguments[index].string is not None:
            return value
        if self.target == "duckdb":
            return f"('' || {value})"
        # PostgreSQL alone writes a whole float without a fraction.
        return (
            f"('' || {value} || CASE WHEN CAST(PG_TYPEOF({value}) AS TEXT) IN"
            f" ('real', 'double precision') AND '' || {value} ~ '^-?[0-9]+$' THEN '.0' ELSE '' END)"
        )

    def texts(self) -> list[str]:
        return [self.text(index) for index in range(len(self))]


@dataclass(frozen=True)
class Aggregate:
    """FILTER and OVER follow `call`, and `around` takes the whole as its `{0}`.

    In `call`, `{distinct}` and `{order}` say where those may go.
    """

    call: str
    around: str = "{0}"


Rule = str | Aggregate | Callable[[Call], str | Aggregate]


def quote(text: str) -> str:
    """A string literal, for use in a rule's SQL."""
    return "'" + text.replace("'", "''").replace("{", "{{").replace("}", "}}") + "'"
