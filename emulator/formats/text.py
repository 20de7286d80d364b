"""Reading a user's text file."""

from pathlib import Path

from emulator.errors import InputError


def read_text(path: Path, limit: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", str(path)) from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as UTF-8", str(path)) from None
    if len(text) > limit:
        raise InputError(f"the file is past the size limit of {limit // 2**20} MiB", str(path))
    if not text.strip():
        raise InputError("the file is empty", str(path))
    return text
