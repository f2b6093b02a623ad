"""The way from Python to one model's ctx in C."""

from __future__ import annotations

import re
from typing import Any

from ingot import _errors, _native

_SQL_ARGUMENTS = ("sql", "relation", "origin", "destination")
_INERT = r"""'[^']*'|"[^"]*"|--.*|/\*(?s:.*?)\*/"""  # strings, other names and comments


class Host:
    def __init__(self, handle: object) -> None:
        self.handle = handle
        self.facts: dict[str, Any] = _native.request(handle, "facts", {})[1]

    def _mend_suffixes(self, arguments: dict[str, Any]) -> None:
        """Moves the closing quote in f"{ctx.destination}_old", a habit from tools that quote no
        names. An engine would read it as the destination with an alias, even in a DELETE.
        """
        name = self.facts["destination"]

        def mend(match: re.Match[str]) -> str:
            return f'{name[:-1]}{match[1]}"' if match[1] else match[0]

        for key in _SQL_ARGUMENTS:
            if f"{name}_" in arguments.get(key, ""):
                arguments[key] = re.sub(rf"{re.escape(name)}(_\w*)|{_INERT}", mend, arguments[key])

    def request(self, request_name: str, /, **arguments: Any) -> Any:
        """Other threads run while the host works. It raises when the ctx may not be used."""
        self._mend_suffixes(arguments)
        succeeded, answer = _native.request(self.handle, request_name, arguments)
        if succeeded:
            return answer
        if answer["status"] == _errors.CANCELLED:
            raise _errors.Cancelled
        raise _errors.IngotError(**answer)

    def log(self, level: int, message: object) -> None:
        self.request("log", level=level, message=_errors.printable(str(message)))
