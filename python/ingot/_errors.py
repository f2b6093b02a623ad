"""Exceptions, and how one becomes an error that points at the user's line."""

from __future__ import annotations

from typing import Any

from ingot import _project

_FAILED = 1
CANCELLED = 2
_LONGEST_TRACE = 12


class IngotError(Exception):
    """The engine or the host refused something. `code` is a stable word, such as `sql_error`."""

    def __init__(
        self,
        message: str,
        *,
        code: str = "python_error",
        detail: str | None = None,
        hint: str | None = None,
        file: str | None = None,
        line: int = 0,
        column: int = 0,
        length: int = 0,
        sqlstate: str | None = None,
        statement: str | None = None,
        position: int = 0,
        status: int = _FAILED,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.detail = detail
        self.hint = hint
        self.file = file
        self.line = line
        self.column = column
        self.length = length
        self.sqlstate = sqlstate
        self.statement = statement
        self.position = position
        self.status = status


class Cancelled(KeyboardInterrupt):
    """The run was interrupted. Like Ctrl-C, it passes `except Exception` and runs `finally`."""


def printable(text: str) -> str:
    """The text without what the host's strings cannot hold."""
    return text.encode("utf-8", "backslashreplace").decode().replace("\0", "\\0")


def at_definition(function: object, message: str, **fields: Any) -> IngotError:
    """An error about a user's function as a whole, placed where it is defined."""
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    if code is None:
        return IngotError(message, **fields)
    file = _project.relative(code.co_filename)
    return IngotError(message, file=file, line=code.co_firstlineno, **fields)


def project_frames(error: BaseException) -> list[tuple[str, int, str]]:
    """The project's own frames, outermost first."""
    frames = []
    entry = error.__traceback__
    while entry is not None:
        code = entry.tb_frame.f_code
        if _project.owns(code.co_filename):
            frames.append((_project.relative(code.co_filename), entry.tb_lineno, code.co_name))
        entry = entry.tb_next
    return frames


def _headline(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"Python code called sys.exit({'' if error.code is None else repr(error.code)})"
    try:
        text = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _from_foreign(error: BaseException) -> dict[str, Any]:
    headline, _, rest = _headline(error).partition("\n")
    fields: dict[str, Any] = {"code": "python_error", "message": headline, "detail": rest.strip()}
    if isinstance(error, Cancelled):
        fields.update(code="cancelled", message="the run was cancelled", status=CANCELLED)
    elif isinstance(error, SystemExit):
        fields["hint"] = "return from the function, or raise an exception to fail"
    elif isinstance(error, ModuleNotFoundError):
        fields["hint"] = _project.installation_hint()
    elif isinstance(error, SyntaxError) and _project.owns(error.filename or ""):
        file = _project.relative(error.filename or "")
        fields.update(file=file, line=error.lineno or 0, column=max(error.offset or 0, 0))
    return fields


def describe(error: BaseException) -> dict[str, Any]:
    """The fields of the host's error. One with no place gets that of the innermost user's line."""
    fields = dict(vars(error)) if isinstance(error, IngotError) else _from_foreign(error)
    frames = project_frames(error)
    notes = [fields["detail"]] if fields["detail"] else []
    if error.__cause__ is not None:
        notes.append(f"caused by {_headline(error.__cause__)}")
    if frames and not fields.get("file"):
        fields["file"], fields["line"], _ = frames.pop()
    notes += [
        f"called from {file}:{line}, in {function}"
        for file, line, function in reversed(frames[-_LONGEST_TRACE:])
    ]
    fields["detail"] = "\n".join(notes) or None
    return {
        key: printable(value) if isinstance(value, str) else value
        for key, value in fields.items()
        if isinstance(value, (str, int))
    }
