"""The source of a user's router, which travels with its runs, and of a user's transport."""

import ast
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from emulator.formats.user_files import find_beside
from emulator.scenario.plan import Plan


@dataclass(frozen=True)
class RouterFiles:
    """`sources` has the router's file and those beside it that it imports, by their paths within `folder`."""

    folder: Path
    main: str
    sources: dict[str, bytes]

    @classmethod
    def of(cls, main: Path) -> "RouterFiles":
        folder, waiting, sources = main.parent, [main], dict[str, bytes]()
        while waiting:
            path = waiting.pop()
            if (relative := path.relative_to(folder).as_posix()) in sources:
                continue
            sources[relative] = path.read_bytes()
            # A file that cannot be parsed cannot have been run either.
            with suppress(SyntaxError, ValueError):
                modules = {
                    name for node in ast.walk(ast.parse(sources[relative])) for name in _imported_by(node)
                }
                waiting += [file for module in modules - {"emulator"} for file in _files_of(module, folder)]
        return cls(folder, main.name, dict(sorted(sources.items())))

    def are_in_place(self) -> bool:
        """Whether they are on this machine, and have not been edited."""
        with suppress(OSError):
            return all((self.folder / name).read_bytes() == source for name, source in self.sources.items())
        return False

    def path_to_run(self, scratch: Path | None) -> Path:
        """The file itself, beside any weights that it loads, or else a copy in `scratch`."""
        if scratch is None or self.are_in_place():
            return self.folder / self.main
        for name, source in self.sources.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(source)
        return scratch / self.main


def own_code_of(plan: Plan) -> list[object]:
    """What tells a user's transport or discipline from any other: its source, or else a random word."""
    transports = [own for entry in plan.scenario.traffic if (own := entry.tcp) and not own.is_built_in]
    disciplines = [link.discipline.kind for link in plan.every_link if link.discipline.kind]
    return [
        RouterFiles.of(Path(origin.rpartition(".py")[0] + ".py")) if origin else secrets.token_hex()
        for origin in dict.fromkeys(own.origin for own in (*transports, *disciplines))
    ]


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
