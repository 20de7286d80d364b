"""Where a scenario's table comes from."""

from os.path import exists
from pathlib import Path

from emulator.formats.networks.sources import not_found
from emulator.formats.text import Inline, TextSource, file_of


def text_source(name: str, folder: Path, where: str) -> TextSource:
    """A file's name, or the table itself."""
    if "\n" in name:
        return Inline(name, f"{where}, in the table")
    if not exists(file_of(folder / name)):
        raise not_found(name, folder)
    return folder / name
