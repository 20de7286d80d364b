"""What routers have learned, on disk: an .npz of plain arrays, matched to a network by names."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from os.path import isdir
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel

from emulator.errors import InputError, quoted
from emulator.network.limits import MAX_NODES_TIMES_LINKS
from emulator.network.names import UniqueNames
from emulator.network.topology import Topology

FILE_NAME = "tables.npz"
FORMAT = 1
_MOST_BYTES = 20 * MAX_NODES_TIMES_LINKS

Arrays = dict[str, NDArray[Any]]


class CurvePoint(BaseModel):
    """How one episode of training went."""

    episode: int
    scenario: str
    seed: int
    loss: float | None
    delay_ms: float | None


class _Provenance(BaseModel):
    router: str
    nodes: list[str]
    curve: list[CurvePoint]


@dataclass(frozen=True, eq=False)
class Tables:
    """`q[row, column]` is in ms, for leaving `nodes[row]` by `links[row]` towards `destinations[column]`.

    `shared` and `by_node` are the named arrays that `router` saved.
    """

    links: list[str]
    nodes: list[str]
    destinations: list[str]
    q: NDArray[np.float64]
    router: str = ""
    shared: Arrays = field(default_factory=dict)
    by_node: dict[str, Arrays] = field(default_factory=dict)
    curve: list[CurvePoint] = field(default_factory=list)

    def state_alone(self) -> "Tables":
        return replace(self, links=[], nodes=[], destinations=[], q=np.zeros((0, 0)))

    def check_nodes(self, topology: Topology) -> None:
        if odd := sorted(self.by_node.keys() - {node.name for node in topology.nodes}):
            raise InputError(f"the model is for another network: this one has no node {quoted(odd[0])}")

    def arrays_at(self, node: str, exits: list[str]) -> Arrays:
        """Copies of what the node saved, or else of its rows for those of these links that have one."""
        if node in self.by_node:
            return plain_arrays(self.by_node[node])
        rows = {
            place: self._rows[link, node] for place, link in enumerate(exits) if (link, node) in self._rows
        }
        return {"exits": np.array(list(rows)), "estimates": self.q[list(rows.values())]} if rows else {}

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
        return replace(self, links=links, destinations=names, q=self.q[:, [columns[name] for name in names]])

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
        if "provenance" not in arrays:
            return cls(links, nodes, destinations, q)
        about = _Provenance.model_validate_json(str(arrays["provenance"]))
        shared: Arrays = {}
        by_node: dict[str, Arrays] = {node: {} for node in about.nodes}
        for key in arrays:
            if name := re.fullmatch(r"(?:shared|node(\d+))\.(.+)", key):
                (by_node[about.nodes[int(name[1])]] if name[1] else shared)[name[2]] = arrays[key]
        return cls(links, nodes, destinations, q, about.router, shared, by_node, about.curve)

    def write(self, path: Path, **more: Any) -> None:
        names: dict[str, Any] = {
            key: np.array(getattr(self, key), np.str_) for key in ("links", "nodes", "destinations")
        }
        if self.router:
            about = _Provenance(router=self.router, nodes=list(self.by_node), curve=self.curve)
            names["provenance"] = json.dumps(about.model_dump())
            owners = {"shared": self.shared}
            owners |= {f"node{at}": one for at, one in enumerate(self.by_node.values())}
            names |= {f"{owner}.{name}": one for owner, own in owners.items() for name, one in own.items()}
        with path.open("wb") as file:
            np.savez(file, format=FORMAT, q=self.q, **(names | more))

    @cached_property
    def _rows(self) -> dict[tuple[str, str], int]:
        return {exit_: row for row, exit_ in enumerate(zip(self.links, self.nodes, strict=True))}


def plain_arrays(state: Mapping[str, ArrayLike]) -> Arrays:
    """Copies, which can be stored with no pickle."""
    arrays = {name: np.array(value) for name, value in state.items()}
    for name, array in arrays.items():
        if not (isinstance(name, str) and re.fullmatch(r"[\w.-]{1,100}", name)):
            raise ValueError(
                f"an array's name is made of letters, digits, dots and dashes, unlike {quoted(name)}"
            )
        if array.dtype.hasobject:
            raise ValueError(f"the array {quoted(name)} must hold numbers or text, and not Python objects")
    return arrays


def read_tables(path: Path) -> Tables:
    """From a run folder, its tables file, or a trained model."""
    if isdir(path) and not (path / FILE_NAME).exists():
        raise InputError(
            f"{quoted(str(path))} has no {FILE_NAME}, which only the record of a router that learns has"
        )
    with opened_arrays(path / FILE_NAME if isdir(path) else path, "learned tables") as arrays:
        if "model" in arrays and json.loads(str(arrays["model"])).get("by_metric"):
            raise InputError(
                f"{quoted(str(path))} was trained on metrics, but a router's estimates are in ms; "
                "give the links latencies, as with --set topology.defaults.latency=1ms, and train again"
            )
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
