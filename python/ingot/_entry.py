"""What the bridge calls. Each returns (True, result) or (False, an error's fields)."""

from __future__ import annotations

import gc
import sys
import threading  # noqa: F401 - the thread that first imports it counts as the main one
from importlib import import_module
from typing import Any

from ingot import _aliases, _errors, _logging, _output, _project

Reply = tuple[bool, Any]


def start(project_directory: str, **_: str) -> None:
    sys.argv = ["ingot"]
    _project.open_project(project_directory)
    _aliases.provide(_aliases.SQLBUILD)
    _output.capture()
    _logging.install()
    # All that is loaded so far stays to the end, so no collection need look at it.
    gc.freeze()
    gc.enable()


def call(module: str, function: str, arguments: dict[str, Any] | None) -> Reply:
    try:
        return True, getattr(import_module(f"ingot.{module}"), function)(**arguments or {})
    except BaseException as error:
        return False, _errors.describe(error)
    finally:
        _output.finish_line()


def materialize(key: int, handle: object) -> Reply:
    return call("_materializations", "run", {"key": key, "handle": handle})
