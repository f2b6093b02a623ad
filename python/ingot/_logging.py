"""Sends the records of `logging` where `print` goes, with their levels.

Importing `logging` takes a fifth of Python's start, so this waits until other code does.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import machinery
from types import ModuleType

from ingot import _output


def _add_handler() -> None:
    import logging

    class Handler(logging.Handler):
        def createLock(self) -> None:
            # Each thread writes to a log of its own, so no model need wait for another.
            self.lock = None

        def handle(self, record: logging.LogRecord) -> bool:
            self.emit(record)
            return True

        def emit(self, record: logging.LogRecord) -> None:
            thresholds = (logging.INFO, logging.WARNING, logging.ERROR)
            _output.emit(sum(record.levelno >= least for least in thresholds), self.format(record))

    logging.root.addHandler(Handler())
    logging.root.setLevel(logging.INFO)
    logging.getLogger("ingot").setLevel(logging.DEBUG)


class _Loader(machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_handler()


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        spec = machinery.PathFinder.find_spec(name) if name == "logging" else None
        if spec is not None and isinstance(spec.loader, machinery.SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


def install() -> None:
    if "logging" in sys.modules:
        _add_handler()
    else:
        sys.meta_path.insert(0, _Finder())
