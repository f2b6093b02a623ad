"""Translates another tool's SQL to an engine's dialect, with sqlglot."""

from __future__ import annotations

import logging
import re
from functools import cache
from importlib import import_module
from typing import Any

from ingot import _project
from ingot._errors import IngotError
from ingot._sql.call import Untranslatable

# The names of the syntax tree's options are this version's.
_OLDEST = (28, 0)
_PAIRS = {
    ("duckdb", "postgres"),
    ("spark", "postgres"),
    ("spark", "duckdb"),
    ("postgres", "duckdb"),
}
_SUBSTITUTION = re.compile(r"\$\{secret:[^{}]*\}")
_STAND_IN = re.compile(r'"ingot_secret_(\d+)_"|ingot_secret_(\d+)_')


@cache
def _sqlglot() -> Any:
    needed = "it needs the Python package sqlglot, {}.{} or later".format(*_OLDEST)
    try:
        module = import_module("sqlglot")
    except ImportError:
        raise IngotError(needed, hint=_project.installation_hint()) from None
    version = getattr(module, "__version__", "of no version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST:
        raise IngotError(f"{needed}, not {version}", hint=_project.installation_hint())
    # It remarks on routine steps, and what it cannot do is raised.
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    return module


def _transpile(sql: str, source: str, target: str, is_query: bool) -> str:
    errors = _sqlglot().errors
    tree = import_module("ingot._sql.tree")
    try:
        parsed = tree.parse(sql if is_query else f"SELECT {sql}", source)
        written = ";\n".join(tree.Translator(source, target).translate(one) for one in parsed)
    except errors.ParseError as error:
        first = error.errors[0] if error.errors else {}
        raise IngotError(f'sqlglot cannot read it at "{first.get("highlight", "")}"') from None
    except (errors.SqlglotError, ValueError) as error:
        raise IngotError(f"sqlglot says: {error}") from None
    return written if is_query else written.removeprefix("SELECT ")


def translate(sql: str, source: str, target: str, is_query: bool) -> dict[str, str | None]:
    """Gives the translated `sql`, or else what was `refused`, with a `word` of it and a `hint`.

    `sql` is a query, or else expressions as they would follow SELECT.
    """
    if (source, target) not in _PAIRS:
        raise IngotError(
            f"Ingot has no rules from {source} to {target}", hint=f"write it for {target}"
        )
    # The host fills these in later, also outside strings, where sqlglot can only read a name.
    secrets = _SUBSTITUTION.findall(sql)
    masked = _SUBSTITUTION.sub(lambda found: f"ingot_secret_{secrets.index(found[0])}_", sql)
    try:
        translated = _transpile(masked, source, target, is_query)
    except Untranslatable as refusal:
        return {"refused": refusal.what, "word": refusal.word, "hint": refusal.hint}
    return {"sql": _STAND_IN.sub(lambda found: str(secrets[int(found[1] or found[2])]), translated)}
