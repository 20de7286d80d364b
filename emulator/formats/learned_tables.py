"""Learned tables on disk: an .npz of plain arrays, matched to a network by names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os.path import isdir
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from emulator.errors import InputError, quoted
from emulator.network.limits import MAX_NODES_TIMES_LINKS
from emulator.network.names import UniqueNames
from emulator.network.topology import Topology

FILE_NAME = "tables.npz"
FORMAT = 1
_MOST_BYTES = 20 * MAX_NODES_TIMES_LINKS


@dataclass(frozen=True, eq=False)
class Tables:
    """`q[row, column]` is in ms, for leaving `nodes[row]` by `links[row]` towards `destinations[column]`."""

    links: list[str]
    nodes: list[str]
    destinations: list[str]
    q: NDArray[np.float64]

    def row(self, link: str, node: str) -> list[float]:
        """Empty for an exit that the tables do not have."""
        index = self._rows.get((link, node))
        return [] if index is None else list(self.q[index].tolist())

    def fitted_to(self, topology: Topology) -> "Tables":
        """With the columns in the topology's order. Links may have come and gone, but not nodes."""
        names = [node.name for node in topology.nodes[: topology.endpoint_count]]
        if odd := sorted(set(names) ^ set(self.destinations)):
            raise InputError(
                f"the tables are for another network: only one of the two has the node {quoted(odd[0])}"
            )
        if not {link.id for link in topology.links}.intersection(self.links):
            raise InputError("the tables are for another network: the two have no link id in common")
        columns = {name: column for column, name in enumerate(self.destinations)}
        links = _by_present_ids(self.links, topology)
        return Tables(links, self.nodes, names, self.q[:, [columns[name] for name in names]])

    @classmethod
    def of(cls, arrays: NpzFile) -> "Tables":
        if (found := int(arrays["format"])) > FORMAT:
            raise InputError(f"the tables have format {found}; upgrade qroute to read them")
        links, nodes, destinations = (
            [str(name) for name in arrays[key]] for key in ("links", "nodes", "destinations")
        )
        q = arrays["q"].astype(np.float64)
        if q.shape != (len(links), len(destinations)) or len(nodes) != len(links) or not (q > -np.inf).all():
            raise ValueError("its arrays do not fit together")
        return cls(links, nodes, destinations, q)

    def write(self, path: Path, **more: Any) -> None:
        names: dict[str, Any] = {
            key: np.array(getattr(self, key), np.str_) for key in ("links", "nodes", "destinations")
        }
        with path.open("wb") as file:
            np.savez(file, format=FORMAT, q=self.q, **(names | more))

    @cached_property
    def _rows(self) -> dict[tuple[str, str], int]:
        return {exit_: row for row, exit_ in enumerate(zip(self.links, self.nodes, strict=True))}


def read_tables(path: Path) -> Tables:
    """From a run folder, its tables file, or a trained model."""
    with opened_arrays(path / FILE_NAME if isdir(path) else path, "learned tables") as arrays:
        return Tables.of(arrays)


@contextmanager
def opened_arrays(path: Path, holding: str) -> Iterator[NpzFile]:
    """Anything amiss in the file, or in what the caller makes of its arrays, is bad input."""
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as arrays:
            if arrays.zip and sum(member.file_size for member in arrays.zip.infolist()) > _MOST_BYTES:
                raise InputError(f"{quoted(str(path))} unpacks to more than {_MOST_BYTES:,} bytes")
            yield arrays
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {holding} from {quoted(str(path))}: {error.strerror}") from None
    except Exception as error:
        # A damaged archive can raise nearly anything, from zipfile, zlib or numpy.
        cause = str(error).splitlines()[0][:200] if str(error) else type(error).__name__
        raise InputError(f"{quoted(str(path))} is damaged or holds no {holding}: {cause}") from None


def _by_present_ids(links: list[str], topology: Topology) -> list[str]:
    """Tables may name the way back along a circuit as a link of its own."""
    backwards, ids = UniqueNames(set()), {}
    for link in topology.links:
        ends = backwards.claim(f"{topology.nodes[link.target].name}-{topology.nodes[link.source].name}")
        ids[link.reverse_id or ends] = link.id
    ids |= {link.id: link.id for link in topology.links}
    return [ids.get(link, link) for link in links]
