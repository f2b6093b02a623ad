"""Macros: the public functions of a project's `macros/` folder."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ingot import _project
from ingot._errors import IngotError, at_definition, project_frames
from ingot._records import MacroContext

_macros: dict[str, tuple[Callable[..., object], str, MacroContext]] = {}


def _code_of(function: object) -> Any:
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return getattr(function, "__code__", None)


def _public_functions(file: str) -> Iterator[tuple[str, Callable[..., object]]]:
    """Those that the file defines, and not those that it imports."""
    module = _project.load_file(file)
    for name, value in vars(module).items():
        is_own = callable(value) and getattr(value, "__module__", None) == module.__name__
        if is_own and not name.startswith("_") and _code_of(value) is not None:
            yield name, value


def load(files: list[str], context: dict[str, Any] | None = None) -> dict[str, list[str]]:
    given = context or {}
    ctx = MacroContext(
        given.get("adapter_name", ""), given.get("target_name"), given.get("vars") or {}
    )
    _macros.clear()
    for file in files:
        for name, function in _public_functions(file):
            if name in _macros:
                raise at_definition(
                    function,
                    f'macro "{name}" is defined twice',
                    code="duplicate_name",
                    detail=f'in "{_macros[name][1]}" and in "{file}"',
                    hint="rename one, or start a helper's name with an underscore",
                )
            _macros[name] = function, file, ctx
    return {"names": list(_macros)}


def expand(name: str, positional: list[object], keywords: dict[str, object]) -> str:
    """An error with no place is the fault of the call, which the compiler then points at."""
    function, file, ctx = _macros[name]
    code = _code_of(function)
    parameters = code.co_varnames[: code.co_argcount]
    try:
        result = function(*[ctx] * (parameters[:1] == ("ctx",)), *positional, **keywords)
    except TypeError as error:
        if project_frames(error):
            raise
        raise IngotError(
            f'wrong arguments for macro "{name}": {error}',
            code="invalid_argument",
            detail=f"it is defined at {file}:{code.co_firstlineno}",
        ) from None
    if isinstance(result, bool) or not isinstance(result, (str, int, float)):
        kind = "None" if result is None else f"a {type(result).__name__}"
        message = f'macro "{name}" returned {kind}'
        raise at_definition(function, message, code="invalid_result", hint="return SQL as a str")
    if "\0" in str(result):
        raise at_definition(
            function, f'macro "{name}" returned a NUL character', code="invalid_result"
        )
    return str(result)
