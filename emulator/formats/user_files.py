"""Loads a class from a user's file, which may import the files beside it as a script would."""

import hashlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from emulator.errors import InputError, quoted, unknown


class _SourceOnlyLoader(SourceFileLoader):
    """Cached bytecode would hide an edit that keeps the file's size and falls within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _BesideFinder:
    """Finds modules in the latest router's folder.

    It is not done through `sys.path`, which worker processes inherit, and which could not tell two routers'
    modules of one name apart.
    """

    def __init__(self) -> None:
        self._folder = ""
        self._found: set[str] = set()

    def move_to(self, folder: Path) -> None:
        """The last router's modules are forgotten, so that each router is loaded as its files now stand."""
        for name in self._found:
            sys.modules.pop(name, None)
        self._folder, self._found = str(folder), set()
        sys.path_importer_cache.pop(self._folder, None)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] in self._found:
            spec = PathFinder.find_spec(name, path or [self._folder])
        else:
            spec = None if path else find_beside(name, self._folder)
        if spec:
            self._found.add(name)
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _SourceOnlyLoader(name, spec.loader.path)
        return spec


_finder = _BesideFinder()


def find_beside(name: str, folder: str) -> ModuleSpec | None:
    """A top-level module there. The standard library wins, as does any package over a bare folder."""
    spec = None if name in sys.stdlib_module_names else PathFinder.find_spec(name, [folder])
    return spec if spec and (spec.origin or not _is_installed(name)) else None


def _is_installed(name: str) -> bool:
    spec = PathFinder.find_spec(name)
    return bool(spec and spec.origin)


def run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"no such file: {quoted(str(path))}")
    name, file = f"qroute_router_{path.stem}", path.resolve()
    spec = importlib.util.spec_from_file_location(name, file, loader=_SourceOnlyLoader(name, str(file)))
    assert spec and spec.loader, "it was given a loader"
    _finder.move_to(file.parent)
    # Dataclasses and pydantic look a class's module up by name.
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except SyntaxError as error:
        raise InputError(f"SyntaxError: {error.msg}", f"{error.filename}:{error.lineno}") from error
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == spec.origin]
        raise InputError(f"{type(error).__name__}: {error}", f"{path}:{lines[-1] if lines else 1}") from error
    return module


def names_a_file(name: str) -> bool:
    return name.endswith(".py") or ".py:" in name


def class_in_file(file_and_class: str, base: type[Any]) -> Any:
    """From `file.py:Class`, or from `file.py` if that defines only one."""
    file, _, class_name = file_and_class.rpartition(".py")
    path, class_name = Path(f"{file}.py"), class_name.removeprefix(":")
    module = run_file(path)
    classes = {
        name: value
        for name, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, base) and value.__module__ == module.__name__
    }
    if not classes:
        raise InputError(f"the file defines no subclass of emulator.{base.__name__}", str(path))
    if not class_name and len(classes) == 1:
        (class_name,) = classes
    if class_name not in classes:
        raise InputError(unknown(f"{base.__name__.lower()} class", class_name, classes).cause, str(path))
    return checked_class(classes[class_name], base)


def file_hash(kind: type[Any]) -> str:
    """Of the file that defines a class. One typed into a notebook has none."""
    file = Path(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else "unknown"


def checked_class(kind: Any, base: type[Any]) -> Any:
    if not (inspect.isclass(kind) and issubclass(kind, base)):
        raise InputError(f"{quoted(kind)} is not a subclass of emulator.{base.__name__}")
    if missing := sorted(getattr(kind, "__abstractmethods__", ())):
        raise InputError(f"{kind.__name__} must define {', '.join(missing)}")
    return kind
