"""Networks by name, from the TopoHub package (Piotr Jurkiewicz, MIT licence)."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import topohub

from emulator.network.draft import Draft, DraftLink, UniqueNames, clean_name

_DATA = Path(topohub.__file__).parent / "data"


@cache
def network_names() -> list[str]:
    return sorted(path.relative_to(_DATA).with_suffix("").as_posix() for path in _DATA.rglob("*.json"))


def find_network(name: str) -> str | None:
    """The name as TopoHub spells it."""
    return next((known for known in network_names() if known.casefold() == name.casefold()), None)


def read_named(name: str) -> Draft:
    # `topohub.get` leaves its file open and decodes it by the locale, which garbles place names on Windows.
    graph = json.loads((_DATA / f"{name}.json").read_bytes())
    # Gabriel graphs lie on a plane measured in km. Other networks off the globe are drawings,
    # whose `dist` TopoHub worked out by taking pixels for degrees.
    planar = name.startswith("gabriel/")
    draft = Draft(geographic=not planar and _on_the_globe([node["pos"] for node in graph["nodes"]]))
    has_distances = draft.geographic or planar
    if not has_distances:
        draft.notes.append("positions are pixels of a drawing, so they give no distances")

    names = _node_names(graph["nodes"], draft.notes)
    for node in graph["nodes"]:
        draft.add_node(names[node["id"]]).position = tuple(node["pos"])
    for edge in graph["edges"]:
        distance = edge["dist"] if has_distances else None
        draft.add_link(DraftLink(names[edge["source"]], names[edge["target"]], distance_km=distance))
    draft.total_demand = sum(sum(row.values()) for row in graph["graph"]["demands"].values())
    return draft


def _on_the_globe(positions: list[tuple[float, float]]) -> bool:
    in_range = all(abs(x) <= 180 and abs(y) <= 90 for x, y in positions)
    return in_range and any(x % 1 or y % 1 for x, y in positions)


def _node_names(nodes: list[dict[str, Any]], notes: list[str]) -> dict[object, str]:
    labels = [clean_name(node.get("name") or str(node["id"])) for node in nodes]
    unique = UniqueNames(set())
    names = [unique.claim(label) for label in labels]
    if renamed := [name for name, label in zip(names, labels, strict=True) if name != label]:
        notes.append(f"nodes numbered because their name repeats: {len(renamed)}, such as {renamed[0]}")
    if unnamed := sum(not node.get("name") for node in nodes):
        notes.append(f"nodes without a name, which go by their number: {unnamed}")
    return {node["id"]: name for node, name in zip(nodes, names, strict=True)}
