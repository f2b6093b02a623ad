"""Translates another tool's SQL to an engine's dialect, with sqlglot."""

from __future__ import annotations

import logging
import re
from functools import cache
from importlib import import_module
from typing import Any

from ingot import _project
from ingot._errors import IngotError
from ingot._rewrites import Rewriter

# The oldest that passes the tests. Version 10 leaves `/` as it is, and 23 rounds `div`.
_OLDEST = (25, 34)
_SUBSTITUTION = re.compile(r"\$\{secret:[^{}]*\}")
_CODED_CHARACTER = re.compile(r"(?<!\\)(?:\\\\)*\\(?:[uU]|[0-7]{3})")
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
    sqlglot = _sqlglot()
    rewriter = Rewriter(sqlglot, source, target)

    def write(tree: Any) -> str:
        strictly = sqlglot.ErrorLevel.RAISE
        return str(rewriter.rewrite(tree).sql(target, comments=False, unsupported_level=strictly))

    if is_query:
        trees = [tree for tree in sqlglot.parse(sql, read=source) if tree is not None]
        if any(isinstance(tree, sqlglot.exp.Command) for tree in trees):
            raise IngotError("sqlglot does not know the statement")
        return ";\n".join(map(write, trees))
    written = write(sqlglot.parse_one(f"SELECT {sql}", read=source, into=sqlglot.exp.Select))
    return written.removeprefix("SELECT ")


def translate(sql: str, source: str, target: str, is_query: bool) -> str:
    """`sql` is a query, or else expressions as they would follow SELECT."""
    errors = _sqlglot().errors
    if source == "spark" and _CODED_CHARACTER.search(sql):
        raise IngotError("sqlglot does not read a character's code", hint="write the character")
    # The host fills these in later, also outside strings, where sqlglot can only read a name.
    secrets = _SUBSTITUTION.findall(sql)
    masked = _SUBSTITUTION.sub(lambda found: f"ingot_secret_{secrets.index(found[0])}_", sql)
    try:
        translated = _transpile(masked, source, target, is_query)
    except errors.ParseError as error:
        first = error.errors[0] if error.errors else {}
        raise IngotError(f'sqlglot cannot read it at "{first.get("highlight", "")}"') from None
    except (errors.SqlglotError, ValueError) as error:
        raise IngotError(f"sqlglot says: {error}") from None
    return _STAND_IN.sub(lambda found: str(secrets[int(found[1] or found[2])]), translated)
