"""What an exported network has lost, found by reading its files back."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path

from emulator.errors import Caveat, InputError, listed
from emulator.formats.networks.sources import read_source
from emulator.formats.writing import write_texts
from emulator.network.draft import Defaults
from emulator.network.topology import DisciplineChoice, Link, NodeConfig, Topology

# Where a value came from, which is the exported file from now on.
_ORIGINS = ("latency_origin", "bandwidth_origin")
_WARNED_OF = ("members",)


def export_losses(topology: Topology, files: Mapping[Path, str]) -> list[str]:
    """Warnings for `files`, which were made of the network as it starts. The first of them has the links."""
    lost = list(topology.schedule.lost_in_export)
    if topology.demands:
        lost.append("the network's own demands")
    with tempfile.TemporaryDirectory() as scratch:
        write_texts({Path(scratch, path.name): text for path, text in files.items()})
        try:
            draft = read_source(next(iter(files)).name, Path(scratch)).draft()
            lost += _differences(topology.as_it_starts(), draft.complete(Defaults()))
        except InputError as error:
            lost.append(f"this network so that qroute can read it again ({error.cause})")
    notes = [f"this format cannot hold {what}; a scenario exported as .yaml can" for what in lost]
    if any(link.members for link in topology.links):
        notes.append("each bundle is written as one link, so an outage log can no longer name its members")
    if topology.unused:
        notes.append(f"links that carry nothing, and are not written: {len(topology.unused):,}")
    return list(map(Caveat, notes))


def _differences(written: Topology, read: Topology) -> Iterator[str]:
    if len(read.links) < len(written.links):
        yield "a link at IS-IS's maximum metric"
        return
    yield from _in_fields("node", [node.name for node in written.nodes], written.nodes, read.nodes)
    yield from _in_fields("link", [link.id for link in written.links], written.links, read.links)
    for name, group in written.groups.items():
        if name not in read.groups or list(map(set, read.groups[name])) != list(map(set, group)):
            yield f"the group {name}"


def _in_fields(
    kind: str, names: list[str], written: Sequence[NodeConfig | Link], read: Sequence[NodeConfig | Link]
) -> Iterator[str]:
    keys = [field.name for field in fields(written[0])] if written else []
    for key in (key for key in keys if key not in _ORIGINS + _WARNED_OF):
        first_with = dict[str, str]()
        for name, one, other in zip(names, written, read, strict=False):
            # Hours are written to fifteen digits.
            is_near = key in ("mtbf", "mttr") and getattr(other, key) is not None
            if getattr(one, key) != getattr(other, key) and not is_near:
                first_with.setdefault(_what_differs(key, getattr(one, key), getattr(other, key)), name)
        yield from (f"the {what} of the {kind} {name}" for what, name in first_with.items())


def _what_differs(key: str, written: object, read: object) -> str:
    if isinstance(written, DisciplineChoice) and read == DisciplineChoice(written.name) and written.settings:
        names = [f"`{name}`" for name, _ in written.settings]
        return f"{written.name} setting{'s' * (len(names) > 1)} {listed(names, len(names))}"
    return key.replace("_", " ")
