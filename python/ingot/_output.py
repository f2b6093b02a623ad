"""Where `print` goes: to the log of the thread's model, or else to standard error.

Standard output belongs to the command's result. Lines pass on whole, so that those of parallel
models do not mix and a secret cannot be split in two before it is masked.
"""

from __future__ import annotations

import io
import os
import sys
import threading
from typing import TYPE_CHECKING, Any

from ingot import _errors, _native
from ingot._context import DEBUG, INFO

if TYPE_CHECKING:
    from ingot._host import Host

_STANDARD_ERROR = 2


class _Thread(threading.local):
    host: Host | None = None

    def __init__(self) -> None:
        self.unfinished = bytearray()


thread = _Thread()


def emit(level: int, text: str) -> None:
    if thread.host is not None:
        thread.host.log(level, text)
    elif level > DEBUG:
        data = (_native.redact(_errors.printable(text)) + "\n").encode()
        while data:
            data = data[os.write(_STANDARD_ERROR, data) :]


def finish_line() -> None:
    if thread.unfinished:
        line, thread.unfinished = thread.unfinished, bytearray()
        emit(INFO, line.decode(errors="backslashreplace"))


class _Lines(io.RawIOBase):
    name = "<log>"

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return _STANDARD_ERROR

    def write(self, data: Any) -> int:
        chunk = bytes(data)
        lines, newline, rest = chunk.rpartition(b"\n")
        if newline:
            thread.unfinished += lines
            finish_line()
        thread.unfinished += rest
        return len(chunk)


def _open_stream() -> io.TextIOWrapper:
    lines: Any = _Lines()
    return io.TextIOWrapper(lines, "utf-8", "backslashreplace", write_through=True)


def capture() -> None:
    sys.stdout, sys.stderr = _open_stream(), _open_stream()
