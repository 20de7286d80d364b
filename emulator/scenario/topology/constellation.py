"""A network of satellites and their ground stations."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from emulator.errors import InputError, quoted
from emulator.formats.orbits.elements import read_elements
from emulator.formats.orbits.stations import read_stations
from emulator.formats.tables.columns import stating
from emulator.formats.text import Inline
from emulator.network.draft import LEAST_LATENCY, Draft, DraftLink, DraftNode
from emulator.network.limits import check_routing_state, check_size
from emulator.network.orbits import mesh
from emulator.network.orbits.catalogue import Satellites, from_catalogue
from emulator.network.orbits.constellation import Constellation
from emulator.network.orbits.fleet import Fleet, walker
from emulator.network.topology import NodeConfig, Topology
from emulator.network.units import time_text
from emulator.scenario.document import Document
from emulator.scenario.sources import text_source
from emulator.scenario.topology.constellation_spec import ConstellationSpec
from emulator.scenario.topology.source import MovingSource, Reason
from emulator.scenario.topology.spec import NodeSpec, TopologySpec

_USUAL_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_KEY = ("topology", "constellation")


class ConstellationSource(MovingSource):
    def _begin(self, seed: int, folder: Path, document: Document, is_written_out: bool) -> Draft:
        for key in ("schedule", "endpoints", "directed"):
            if getattr(self.spec, key):
                cause = f"a constellation decides its own links and endpoints, so it takes no `{key}`"
                raise InputError(cause, document.where(("topology", key)))
        remarks: list[str] = []
        whole = _self_contained(self._constellation, folder, document, remarks, is_written_out)
        self.spec = self.spec.model_copy(update={"constellation": whole})
        with document.at(*_KEY):
            self._sky, draft = _drafted(whole)
        draft.notes[:0] = remarks
        return draft

    def _finish(self, topology: Topology) -> Topology:
        links = [
            replace(link, moves=True, is_terminal=index >= len(self._sky.mesh), latency_origin="distance")
            for index, link in enumerate(topology.links)
        ]
        return replace(topology, links=links).on_schedule(self._sky)

    @property
    def _constellation(self) -> ConstellationSpec:
        assert self.spec.constellation
        return self.spec.constellation

    def without_files(self) -> TopologySpec:
        kept = {"constellation": self._constellation, "nodes": self.spec.nodes}
        return super().without_files().model_copy(update=kept)

    def written(self, topology: Topology) -> dict[str, Any]:
        return {
            "notice": time_text(self.spec.notice),
            "constellation": self._constellation.as_written(),
            "nodes": [node.as_written() for node in self.spec.nodes],
        }

    def idle_on_node(self, node: NodeConfig, stated: NodeSpec | None) -> dict[str, Reason]:
        idle = super().idle_on_node(node, stated)
        if stated and stated.lon is not None:
            idle["lon"] = "is placed by the constellation", "leave out `lon` and `lat`"
        return idle


def _self_contained(
    spec: ConstellationSpec, folder: Path, document: Document, notes: list[str], is_written_out: bool
) -> ConstellationSpec:
    """With what its files hold in place of their names."""
    written = spec.model_dump(include=spec.model_fields_set - {"stations"})
    stations: Any = spec.stations
    if isinstance(stations, str):
        with document.at(*_KEY, "stations"):
            stations, remarks = read_stations(text_source(stations, folder, document.where(_KEY)))
        notes += remarks
    if spec.tle:
        with document.at(*_KEY, "tle"):
            source = text_source(spec.tle, folder, document.where(_KEY))
            elements = read_elements(source, is_recorded=is_written_out and isinstance(source, Inline))
        notes += elements.notes
        shape = dict(zip(("planes", "per_plane"), elements.shape or (), strict=False))
        written = shape | written | {"tle": elements.as_text()}
    return document.validate(ConstellationSpec, written | {"stations": stations}, *_KEY)


def _drafted(spec: ConstellationSpec) -> tuple[Constellation, Draft]:
    """From a self-contained spec."""
    if len(spec.stations) < 2:
        raise InputError("a constellation needs at least two stations")
    names, fleet, pairs, notes = _satellites(spec)
    check_routing_state(len(spec.stations), len(pairs))
    places = np.array([(station.longitude, station.latitude) for station in spec.stations])
    sky = Constellation(fleet, np.array(pairs, np.int64).reshape(-1, 2), places, spec.reach_km, spec.nearest)
    stations = [station.name for station in spec.stations]
    draft = Draft(geographic=True, notes=notes, endpoints=stations)
    everyone, positions = [*stations, *names], sky.positions(0).round(4).tolist()
    for index, (name, (longitude, latitude, _)) in enumerate(zip(everyone, positions, strict=True)):
        if name in draft.nodes:
            raise InputError(f"two nodes are named {quoted(name)}")
        draft.nodes[name] = DraftNode((longitude, latitude), relays=index >= len(places))
    targets, owners = sky.follow(0).contacts(0).targets.tolist(), sky.terminal_owners
    numbers = np.arange(len(owners)) - np.searchsorted(owners, owners) + 1
    sources = [(names[here], None) for here, _ in pairs] + [
        (everyone[owner], f"{everyone[owner]} terminal {number}")
        for owner, number in zip(owners, numbers, strict=True)
    ]
    for (source, link_id), target in zip(sources, targets, strict=True):
        draft.add_link(DraftLink(source, everyone[target], link_id, LEAST_LATENCY))
    return sky, draft


def _satellites(spec: ConstellationSpec) -> Satellites:
    epoch = spec.epoch and spec.epoch.replace(tzinfo=spec.epoch.tzinfo or UTC)
    planes, per_plane = spec.planes or 0, spec.per_plane or 0
    check_size(planes * per_plane, 0)
    if not spec.tle:
        orbits = walker(planes, per_plane, spec.inclination or 0, spec.revolutions_per_day or 0, spec.stagger)
        names = [f"sat{number}" for number in range(len(orbits))]
        fleet = Fleet(orbits, epoch or _USUAL_EPOCH, spec.start)
        return Satellites(names, fleet, mesh.grid(planes, per_plane), [])
    # The headings are our own by now, so the scenario's `columns` do not apply.
    with stating({}):
        elements = read_elements(text_source(spec.tle, Path(), "tle"), is_recorded=True)
    shape = (planes, per_plane) if planes or per_plane else None
    return from_catalogue(elements.sets, epoch or elements.latest_epoch, spec.start, shape)
