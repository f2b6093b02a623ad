"""Ends running models when the run is cancelled.

Python handles signals on its main thread alone, and models run on others. So a watcher raises
`Cancelled` in them, and `time.sleep`, which nothing can wake, waits in the host instead.
"""

from __future__ import annotations

import atexit
import threading
import time

from ingot import _errors, _native, _output
from ingot._host import Host

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 1.0  # for `finally` blocks, before code that ignored it is interrupted again

running: set[Host] = set()
_stopping = threading.Event()
_plain_sleep = time.sleep


def _watch() -> None:
    wait = _POLL_SECONDS
    while not _stopping.wait(wait):
        interrupted = [_native.interrupt(host.handle, _errors.Cancelled) for host in running.copy()]
        wait = _GRACE_SECONDS if any(interrupted) else _POLL_SECONDS


def _sleep(seconds: float, /) -> None:
    host = _output.thread.host
    if host is None or not seconds > _POLL_SECONDS:
        _plain_sleep(seconds)
    else:
        host.request("pause", milliseconds=int(seconds * 1000) + 1)


def install() -> None:
    time.sleep = _sleep  # type: ignore[assignment]
    watcher = threading.Thread(target=_watch, name="ingot-cancelling", daemon=True)
    watcher.start()
    atexit.register(watcher.join)
    atexit.register(_stopping.set)
