"""Reading a user's text, which may be gzipped or a workbook's sheet."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from emulator.errors import InputError
from emulator.formats.workbook import sheet_lines
from emulator.network.limits import MAX_HISTORY_BYTES

_LONGEST_LINE = 1_000_000


@dataclass(frozen=True)
class Inline:
    """A table written out in a scenario, in place of a file's name."""

    text: str
    where: str

    def __str__(self) -> str:
        return self.where


TextSource = Path | Inline


def name_of(source: TextSource) -> str:
    """For a note, which a record keeps, and which so must give away no folder of the user's."""
    return source.name if isinstance(source, Path) else "a table in the scenario"


def ending_of(path: Path) -> str:
    """Of `links.csv.gz` it is `.csv`."""
    return Path(path.name.casefold().removesuffix(".gz")).suffix


@contextmanager
def opened_bytes(path: Path, limit: int) -> Iterator[BinaryIO]:
    """Around any reading of a user's file. The limit is on its size when unpacked."""
    is_packed = path.suffix.casefold() == ".gz"
    try:
        with gzip.open(path) if is_packed else path.open("rb") as file:
            if (file.seek(limit + 1) if is_packed else path.stat().st_size) > limit:
                raise _too_large(path, limit)
            if is_packed:
                file.seek(0)
            yield cast(BinaryIO, file)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the file: {cause}", str(path)) from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as UTF-8", str(path)) from None


def read_text(path: Path, limit: int) -> str:
    with opened_bytes(path, limit) as file, io.TextIOWrapper(file, "utf-8-sig") as decoded:
        # A pipe does not state its size.
        text = decoded.read(limit + 1)
    if len(text) > limit:
        raise _too_large(path, limit)
    if not text.strip():
        raise InputError("the file is empty", str(path))
    return text


def read_lines(source: TextSource, limit: int) -> Iterator[str]:
    if isinstance(source, Inline):
        yield from io.StringIO(source.text, newline=None)
        return
    with opened_bytes(source, limit) as file, io.TextIOWrapper(file, "utf-8-sig") as decoded:
        size, lines = 0, iter(partial(decoded.readline, _LONGEST_LINE), "")
        is_workbook = ending_of(source) == ".xlsx"
        for number, line in enumerate(sheet_lines(file, source, limit) if is_workbook else lines, start=1):
            if len(line) >= _LONGEST_LINE:
                raise InputError("the line is past the limit of a million characters", f"{source}:{number}")
            if (size := size + len(line)) > limit:
                raise _too_large(source, limit)
            yield line


def opening(path: Path) -> str:
    """Enough of the text to tell its format."""
    with opened_bytes(path, MAX_HISTORY_BYTES) as file, io.TextIOWrapper(file, "utf-8-sig") as decoded:
        return decoded.read(2**16)


def _too_large(path: Path, limit: int) -> InputError:
    return InputError(f"the file is past the size limit of {limit // 2**20:,} MiB", str(path))
