"""Joints that a Rivet project declares in Python, and the names that it imports to do so."""

from __future__ import annotations

import ast
import sys
import tokenize
from dataclasses import dataclass, field
from typing import Any

from ingot import _aliases, _project


@dataclass
class Assertion:
    """A quality check. `config` holds its arguments."""

    type: str
    severity: str = "error"
    config: dict[str, Any] = field(default_factory=dict)
    phase: str = "assertion"


class Joint:
    """A declaration. The reader checks its fields, as it does those of a joint in YAML."""

    def __init__(self, name: str, joint_type: str = "sql", **fields: Any) -> None:
        caller = sys._getframe(1)
        self._origin = (caller.f_code.co_filename, caller.f_lineno)
        vars(self).update(name=name, joint_type=joint_type, **fields)


_aliases.provide(
    {"rivet_core.models": {"Joint": __name__}, "rivet_core.checks": {"Assertion": __name__}}
)

_RENAMED = {
    "joint_type": "type",
    "assertions": "quality",
    "fusion_strategy_override": "fusion_strategy",
    "materialization_strategy_override": "materialization_strategy",
}


def _fields(joint: Any) -> dict[str, Any]:
    fields = {
        _RENAMED.get(key, key): value
        for key, value in vars(joint).items()
        if value and key not in ("_origin", "source_file")
    }
    if "quality" in fields:
        fields["quality"] = [
            {"type": check.type, "severity": check.severity, "phase": check.phase, **check.config}
            for check in fields["quality"]
        ]
    return fields


def _keyword_lines(calls: list[ast.Call], line: int) -> dict[str, int]:
    return {
        _RENAMED.get(keyword.arg, keyword.arg): keyword.value.lineno
        for call in calls
        if call.lineno == line
        for keyword in call.keywords
        if keyword.arg is not None
    }


def _is_own(joint: Any, path: str) -> bool:
    """False for a joint that the file only imports from the module that declares it."""
    origin = getattr(joint, "_origin", (path,))[0]
    return origin == path or not any(
        value is joint
        for module in list(sys.modules.values())
        if getattr(module, "__file__", None) == origin
        for value in vars(module).values()
    )


def read_joints(file: str) -> list[dict[str, Any]]:
    """The file's module-level joints, alone or in lists, each with the lines of its fields."""
    module = _project.load_file(file)
    path = str(module.__file__)
    with tokenize.open(path) as source:
        calls = [node for node in ast.walk(ast.parse(source.read())) if isinstance(node, ast.Call)]
    joints = {
        id(item): item
        for value in vars(module).values()
        for item in (value if isinstance(value, list | tuple) else [value])
        if type(item).__name__ == "Joint" and _is_own(item, path)
    }
    found = []
    for joint in joints.values():
        origin, line = getattr(joint, "_origin", (path, 1))
        line = line if origin == path else 1
        found.append({"fields": _fields(joint), "line": line, "lines": _keyword_lines(calls, line)})
    return found
