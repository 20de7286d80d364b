"""Reading a user's text file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from emulator.errors import InputError


@contextmanager
def opened_text(path: Path, limit: int) -> Iterator[TextIO]:
    try:
        if path.stat().st_size > limit:
            raise _too_large(path, limit)
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", str(path)) from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as UTF-8", str(path)) from None


def read_text(path: Path, limit: int) -> str:
    with opened_text(path, limit) as file:
        # A pipe does not state its size.
        text = file.read(limit + 1)
    if len(text) > limit:
        raise _too_large(path, limit)
    if not text.strip():
        raise InputError("the file is empty", str(path))
    return text


def _too_large(path: Path, limit: int) -> InputError:
    return InputError(f"the file is past the size limit of {limit // 2**20:,} MiB", str(path))
