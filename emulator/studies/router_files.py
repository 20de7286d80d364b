"""The source of a user's router: what must travel with its runs, and whether that is all that shapes them."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from emulator.formats.user_files import find_beside

# With these alone, code cannot read a file, the environment or the network.
_PURE_MODULES = {
    *("__future__", "abc", "array", "bisect", "collections", "copy", "dataclasses", "decimal", "enum"),
    *("fractions", "functools", "heapq", "itertools", "math", "operator", "random", "statistics", "typing"),
    *("emulator", "numpy", "pydantic"),
}
_BUILT_IN_READERS = {"open", "input", "eval", "exec", "__import__", "__builtins__", "__loader__", "__spec__"}
_NUMPY_READERS = {"load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap", "lib", "ctypeslib"}
_OWN_READERS = {"formats", "scenario", "record", "training", "mining", "presentation"}


@dataclass(frozen=True)
class RouterFiles:
    """`sources` has the router's file and those beside it that it imports, by their paths within `folder`."""

    folder: Path
    main: str
    sources: dict[str, bytes]
    is_self_contained: bool

    @classmethod
    def of(cls, main: Path) -> "RouterFiles":
        folder, waiting, is_source = main.parent, [main], True
        sources: dict[str, bytes] = {}
        outside: set[str] = set()
        names: set[str] = set()
        while waiting:
            path = waiting.pop()
            if (relative := path.relative_to(folder).as_posix()) in sources:
                continue
            sources[relative] = path.read_bytes()
            # A file that cannot be parsed cannot have been run either.
            with suppress(SyntaxError, ValueError):
                nodes = list(ast.walk(ast.parse(sources[relative])))
                names.update(name for node in nodes for name in _names_in(node))
                for module in {module for node in nodes for module in _imported_by(node)}:
                    if module != "emulator" and (files := _files_of(module, folder)):
                        waiting += files
                        is_source &= all(file.suffix == ".py" for file in files)
                    else:
                        outside.add(module)
        readers = _BUILT_IN_READERS | _OWN_READERS | (_NUMPY_READERS if "numpy" in outside else set())
        is_pure = is_source and outside <= _PURE_MODULES and not names & readers
        return cls(folder, main.name, dict(sorted(sources.items())), is_pure)

    def path_to_run(self, scratch: Path) -> Path:
        """The file itself, beside any weights that it loads. A copy if it is not here, or has been edited."""
        with suppress(OSError):
            if all((self.folder / name).read_bytes() == source for name, source in self.sources.items()):
                return self.folder / self.main
        for name, source in self.sources.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(source)
        return scratch / self.main


def _files_of(module: str, folder: Path) -> list[Path]:
    spec = find_beside(module, str(folder))
    if spec and spec.submodule_search_locations is not None:
        return [path for path in (folder / module).rglob("*") if path.suffix in (".py", ".so", ".pyd")]
    return [Path(spec.origin)] if spec and spec.origin else []


def _imported_by(node: ast.AST) -> Iterator[str]:
    """Top-level names. A relative import stays within its package, all of which is taken."""
    if isinstance(node, ast.Import):
        yield from (alias.name.partition(".")[0] for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield node.module.partition(".")[0]


def _names_in(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name) | ast.ImportFrom(str(name)):
            return name.split(".")
    return []
