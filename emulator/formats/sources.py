"""From a file's ending, or a network's name, to its reader."""

from collections.abc import Iterable
from os.path import exists
from pathlib import Path

from emulator.errors import InputError, quoted, unknown
from emulator.formats.edge_list import read_edge_list
from emulator.formats.event_log import EventLog, ReadingOptions
from emulator.formats.log_table import read_log_table
from emulator.formats.named import find_network, network_names, read_named
from emulator.formats.xes import read_xes
from emulator.network.draft import Draft

_READERS = dict.fromkeys((".csv", ".tsv", ".txt", ".edges", ".edgelist"), read_edge_list)


def is_source(source: str, folder: Path) -> bool:
    """Whether this names a topology, as opposed to a scenario."""
    return Path(source).suffix.casefold() in _READERS or (
        not exists(folder / source) and bool(find_network(source))
    )


def read_source(source: str, folder: Path, directed: bool | None) -> Draft:
    """Read a file, relative to `folder`, or a named network."""
    path = folder / source
    if exists(path):
        if reader := _READERS.get(path.suffix.casefold()):
            return reader(path, directed)
        raise InputError(
            f"cannot read {quoted(source)} as a topology; edge lists end in {', '.join(_READERS)}"
        )
    if name := find_network(source):
        if directed:
            raise InputError(f"the links of {name} all go both ways, so it cannot be `directed`")
        return read_named(name)
    raise not_found(source, folder)


def read_log(path: Path, options: ReadingOptions) -> EventLog:
    if path.name.casefold().endswith((".xes", ".xes.gz", ".xml")):
        return read_xes(path, options)
    if path.suffix.casefold() in (".gz", ".zip", ".xlsx", ".xls"):
        raise InputError(f"cannot read {quoted(path.name)}: an event log is a CSV, .xes or .xes.gz file")
    return read_log_table(path, options)


def not_found(source: str, folder: Path, other_names: Iterable[str] = ()) -> InputError:
    path = folder / source
    if path.suffix[1:].isalpha():
        return InputError(f"no such file: {quoted(str(path))}")
    # A network's name without its collection is the likeliest slip, and too short for a fuzzy match.
    same_name = [name for name in network_names() if name.casefold().endswith(f"/{source.casefold()}")]
    return unknown("file or name", source, same_name or [*other_names, *network_names()])
