"""Sends the records of `logging` where `print` goes, with their levels."""

from __future__ import annotations

import logging

from ingot import _output


class _Handler(logging.Handler):
    def createLock(self) -> None:
        # Each thread writes to a log of its own, so no model need wait for another.
        self.lock = None

    def handle(self, record: logging.LogRecord) -> bool:
        self.emit(record)
        return True

    def emit(self, record: logging.LogRecord) -> None:
        thresholds = (logging.INFO, logging.WARNING, logging.ERROR)
        _output.emit(sum(record.levelno >= least for least in thresholds), self.format(record))


def install() -> None:
    logging.root.addHandler(_Handler())
    logging.root.setLevel(logging.INFO)
    logging.getLogger("ingot").setLevel(logging.DEBUG)
