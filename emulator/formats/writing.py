"""Writing a file for the user."""

import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from emulator.errors import RunError, quoted

# A spreadsheet would run a cell that starts like a formula, and a reader skip one that starts like a comment.
_NEEDS_QUOTE = re.compile(r"'*[-=+@#\t\r]")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(f"could not write {quoted(str(path))}: {error.strerror or error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{path.name[:100]}.partial-{secrets.token_hex(4)}")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_texts(files: Mapping[Path, str]) -> None:
    for path, text in files.items():
        with replacing(path) as partial:
            partial.write_text(text, "utf-8")


def as_spreadsheet_text(cell: str) -> str:
    return f"'{cell}" if _NEEDS_QUOTE.match(cell) else cell


def from_spreadsheet_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_QUOTE.match(cell) else cell
