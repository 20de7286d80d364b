"""Reading a user's text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from emulator.errors import InputError


@dataclass(frozen=True)
class Inline:
    """A table written out in a scenario, in place of a file's name."""

    text: str
    where: str

    def __str__(self) -> str:
        return self.where


TextSource = Path | Inline


@contextmanager
def within_limit(path: Path, limit: int) -> Iterator[None]:
    """Around any reading of a user's file."""
    try:
        if path.stat().st_size > limit:
            raise _too_large(path, limit)
        yield
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", str(path)) from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as UTF-8", str(path)) from None


@contextmanager
def opened_text(source: TextSource, limit: int) -> Iterator[TextIO]:
    if isinstance(source, Inline):
        yield io.StringIO(source.text, newline=None)
    else:
        with within_limit(source, limit), source.open(encoding="utf-8-sig") as file:
            yield file


def read_text(path: Path, limit: int) -> str:
    with opened_text(path, limit) as file:
        # A pipe does not state its size.
        text = file.read(limit + 1)
    if len(text) > limit:
        raise _too_large(path, limit)
    if not text.strip():
        raise InputError("the file is empty", str(path))
    return text


def opening(source: TextSource, limit: int) -> str:
    """Enough of the text to tell its format."""
    with opened_text(source, limit) as file:
        return file.read(2**16)


def _too_large(path: Path, limit: int) -> InputError:
    return InputError(f"the file is past the size limit of {limit // 2**20:,} MiB", str(path))
