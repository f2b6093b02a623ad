"""The way from Python to one model's ctx in C."""

from __future__ import annotations

from typing import Any

from ingot import _errors, _native


class Host:
    def __init__(self, handle: object) -> None:
        self.handle = handle
        self.facts: dict[str, Any] = _native.request(handle, "facts", {})[1]

    def request(self, request_name: str, /, **arguments: Any) -> Any:
        """Other threads run while the host works. It raises when the ctx may not be used."""
        succeeded, answer = _native.request(self.handle, request_name, arguments)
        if succeeded:
            return answer
        if answer["status"] == _errors.CANCELLED:
            raise _errors.Cancelled
        raise _errors.IngotError(**answer)

    def type_name(self, name: str) -> str:
        """The engine's name for a type that is given by PostgreSQL's. Any other stays."""
        return str(self.facts["types"].get(name, name))

    def quote_name(self, name: str) -> str:
        return _native.quote_name(self.handle, name)

    def qualify(self, schema: str | None, name: str) -> str:
        return ".".join(map(self.quote_name, (name,) if schema is None else (schema, name)))

    def quote_text(self, text: str) -> str:
        return _native.quote_text(self.handle, text)

    def quote_row(self, cells: list[str | None]) -> str:
        """A row of VALUES, in which None is NULL."""
        return _native.quote_text(self.handle, cells)

    def log(self, level: int, message: object) -> None:
        self.request("log", level=level, message=_errors.printable(str(message)))
