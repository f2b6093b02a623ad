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

    def log(self, level: int, message: object) -> None:
        self.request("log", level=level, message=_errors.printable(str(message)))
