"""The project's own Python files.

They are loaded under a private package, so that `macros/json.py` hides nothing, and always from
source, so that the project gains no bytecode and an edit within the second is seen.
"""

from __future__ import annotations

import os
import sys
from importlib import machinery
from types import CodeType, ModuleType

PACKAGE = "_ingot_project"
_OWN_FOLDER = os.path.dirname(os.path.abspath(__file__))


class _SourceLoader(machinery.SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        data = self.get_data(self.path)
        source: str | bytes = (
            data.decode("utf-16") if data[:2] in (b"\xff\xfe", b"\xfe\xff") else data
        )
        code: CodeType = compile(source, self.path, "exec", dont_inherit=True)
        return code


def _find_in(folder: str) -> machinery.FileFinder:
    if not owns(os.path.join(folder, "")) or not os.path.isdir(folder):
        raise ImportError("not a folder of the project", path=folder)
    return machinery.FileFinder(
        folder,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_SourceLoader, machinery.SOURCE_SUFFIXES),
    )


def open_project(directory: str) -> None:
    """The root goes last on the path, so `import lib.dates` works and shadows no package."""
    package = ModuleType(PACKAGE)
    package.__path__ = [os.path.abspath(directory)]
    sys.modules[PACKAGE] = package
    sys.path_hooks.insert(0, _find_in)
    sys.path.append(root())


def root() -> str:
    return sys.modules[PACKAGE].__path__[0]


def _is_under(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def owns(path: str) -> bool:
    """Whether a file is the project's own, and not that of an environment kept inside it."""
    if PACKAGE not in sys.modules or not _is_under(path, root()):
        return False
    inside = (_OWN_FOLDER, sys.prefix, sys.base_prefix)
    return not any(
        _is_under(path, folder) and _is_under(folder, root()) for folder in inside
    ) and "/site-packages/" not in path.removeprefix(root())


def relative(path: str) -> str:
    return path.removeprefix(os.path.join(root(), ""))


def installation_hint() -> str:
    return f'install it for "{sys.executable}", or name another interpreter in settings.python'


def _load(parts: list[str], path: str, is_package: bool) -> ModuleType:
    name = ".".join([PACKAGE, *(part.replace(".", "-") for part in parts)])
    if parts[:-1]:
        _load(parts[:-1], os.path.dirname(path), True)
    if name in sys.modules:
        return sys.modules[name]

    module = ModuleType(name)
    source = os.path.join(path, "__init__.py") if is_package else path
    loader = _SourceLoader(name, source)
    module.__spec__ = machinery.ModuleSpec(name, loader, origin=source, is_package=is_package)
    module.__file__, module.__loader__, module.__package__ = source, loader, module.__spec__.parent
    if is_package:
        module.__path__ = [path]
    sys.modules[name] = module
    try:
        if not is_package or os.path.exists(source):
            loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def load_file(path: str) -> ModuleType:
    """Runs a file once, and returns its module. `path` is absolute or from the root."""
    path = os.path.normpath(os.path.join(root(), path))
    *folders, stem = os.path.splitext(relative(path))[0].strip("/").split("/")
    if stem == "__init__" and folders:
        return _load(folders, os.path.dirname(path), True)
    return _load([*folders, stem], path, False)
