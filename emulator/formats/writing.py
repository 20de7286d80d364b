"""Writing a file for the user."""

import io
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from emulator.errors import RunError, quoted

# A spreadsheet would run a cell that starts like a formula, and a reader skip one that starts like a comment.
_NEEDS_QUOTE = re.compile(r"'*[-=+@#\t\r]")


def write_error(path: Path, cause: OSError) -> RunError:
    return RunError(f"could not write {quoted(str(path))}: {cause.strerror or cause}")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise write_error(path, error) from error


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


class _Sink(io.RawIOBase):
    """Keeps the first failure, and writes nothing after it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.failure: OSError | None = None

    def write(self, chunk: Any) -> int:
        try:
            if not self.failure:
                self._file.write(chunk)
        except OSError as error:
            self.failure = error
        return len(chunk)


@contextmanager
def parquet_sink(path: Path) -> Iterator[BinaryIO]:
    """For polars to write to. Given a path, it would report a full disk as a fault of the format."""
    with path.open("wb") as file:
        yield cast(BinaryIO, sink := _Sink(file))
        if sink.failure:
            raise sink.failure


def write_texts(files: Mapping[Path, str]) -> None:
    for path, text in files.items():
        with replacing(path) as partial:
            partial.write_text(text, "utf-8")


def as_spreadsheet_text(cell: str) -> str:
    return f"'{cell}" if _NEEDS_QUOTE.match(cell) else cell


def from_spreadsheet_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_QUOTE.match(cell) else cell
