"""Renders the Jinja in Lakehouse Plumber's templates."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from ingot import _project
from ingot._errors import IngotError

_ONE_EXPRESSION = re.compile(r"\s*\{\{((?:(?!\}\}).)*)\}\}\s*", re.DOTALL)


@cache
def _jinja() -> Any:
    try:
        return import_module("jinja2")
    except ImportError:
        raise IngotError(
            "templates need the Python package Jinja2",
            code="missing_package",
            hint=_project.installation_hint(),
        ) from None


@cache
def _environment() -> Any:
    """A name that is no parameter may be tested, but it is an error to print it."""
    jinja = _jinja()
    unknown = type("Unknown", (jinja.Undefined,), {"__str__": jinja.StrictUndefined.__str__})
    return jinja.Environment(undefined=unknown, keep_trailing_newline=True)


def _context(parameters: dict[str, Any]) -> dict[str, Any]:
    """A parameter that was declared and not given prints as nothing."""
    return {
        name: _jinja().Undefined(name=name) if value is None else value
        for name, value in parameters.items()
    }


@contextmanager
def _placed(file: str, line: int) -> Iterator[None]:
    try:
        yield
    except IngotError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
        within = getattr(error, "lineno", None) or (lines[-1] if lines else None) or 1
        raise IngotError(
            f"cannot render the template: {getattr(error, 'message', None) or error}",
            code="template_error",
            file=file,
            line=line + within - 1,
        ) from None


def render_text(text: str, file: str, line: int, parameters: dict[str, Any]) -> str:
    """`text` starts on `line` of `file`."""
    with _placed(file, line):
        return str(_environment().from_string(text).render(_context(parameters)))


def render_value(text: str, file: str, line: int, parameters: dict[str, Any]) -> Any:
    """As `render_text`, but one expression alone may give a list, a map, a bool or an int."""
    alone = _ONE_EXPRESSION.fullmatch(text)
    if alone is not None:
        with _placed(file, line):
            value = _environment().compile_expression(alone[1].strip("-"))(_context(parameters))
        if isinstance(value, list | dict | int):
            return value
    return render_text(text, file, line, parameters)
