"""Lets other tools' projects import those tools' modules. An installed package always wins."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from importlib import import_module, machinery
from types import ModuleType

Modules = Mapping[str, Mapping[str, str]]


def _from_ingot(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "ingot")


SQLBUILD: Modules = {
    "sqlbuild._native": _from_ingot("MacroContext"),
    "sqlbuild.adapter.contract.models": _from_ingot("ColumnInfo", "RelationInfo"),
    "sqlbuild.adapter.contract.types": _from_ingot("FrameworkType"),
    "sqlbuild.adapter.shared.models": _from_ingot("ColumnInfo", "RelationInfo"),
    "sqlbuild.adapter.shared.types": _from_ingot("FrameworkType"),
    "sqlbuild.adapter.types": _from_ingot("FrameworkType"),
    "sqlbuild.compiler.auditing.types": _from_ingot("AuditOutcome", "AuditSeverity"),
    "sqlbuild.executor.auditing.models": _from_ingot("AuditExecutionResult"),
    "sqlbuild.executor.custom.models": _from_ingot(
        "MaterializationContext", "MaterializationResult"
    ),
    "sqlbuild.executor.load.models": _from_ingot("LoaderContext"),
    "sqlbuild.loaders": _from_ingot("loader"),
}


class _Finder:
    """Comes last on the meta path, so it is asked only for what nothing else has."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        top = sys.modules.get(name.partition(".")[0])
        if top is not None and getattr(top, "__loader__", None) is not self:
            return None
        if not any(f"{known}.".startswith(f"{name}.") for known in self._modules):
            return None
        return machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, source in self._modules.get(module.__name__, {}).items():
            setattr(module, name, getattr(import_module(source), name))


def provide(modules: Modules) -> None:
    """`modules` maps a module to its names, and each name to our module that defines it."""
    sys.meta_path.append(_Finder(modules))
