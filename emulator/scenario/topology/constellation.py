"""The `constellation` section, and the network that it describes."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, WrapValidator, model_validator

from emulator.errors import InputError, quoted
from emulator.formats.columns import stating
from emulator.formats.networks.orbital_elements.reader import read_elements
from emulator.formats.networks.stations import read_stations
from emulator.formats.text import Inline
from emulator.network.draft import Draft, DraftLink, DraftNode
from emulator.network.limits import MAX_NODES, check_routing_state, check_size
from emulator.network.orbits import mesh
from emulator.network.orbits.catalogue import Satellites, from_catalogue
from emulator.network.orbits.constellation import Constellation
from emulator.network.orbits.fleet import Fleet, walker
from emulator.network.strict import StrictModel, error_at
from emulator.network.topology import Topology
from emulator.scenario import fields
from emulator.scenario.document import Document
from emulator.scenario.sources import text_source

_USUAL_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_SHELL_KEYS = ("planes", "per_plane", "inclination", "revolutions_per_day")
_KEY = ("topology", "constellation")


class StationSpec(StrictModel):
    """A ground station. It sends and receives, and never relays."""

    name: fields.Name = Field(description="always text")
    latitude: float = Field(ge=-90, le=90, description="in degrees north")
    longitude: float = Field(ge=-180, le=180, description="in degrees east")


def _or_table(value: object, validate: Any) -> object:
    return str(value) if isinstance(value, str | Path) else validate(value)


class ConstellationSpec(StrictModel):
    """One shell of circular orbits, or a `tle` file. Its endpoints are its stations."""

    planes: int | None = Field(None, ge=1, le=MAX_NODES, description="evenly spaced round the equator")
    per_plane: int | None = Field(None, ge=1, le=MAX_NODES, description="the satellites in each")
    inclination: float | None = Field(None, ge=0, le=180, description="in degrees")
    revolutions_per_day: float | None = Field(None, ge=0.5, le=16.4, description="15.05 is at about 550 km")
    stagger: float = Field(
        0.5, ge=0, lt=1, description="the share of a slot by which every second plane is ahead"
    )
    tle: fields.FileOrTable | None = Field(
        None, description="a file of two-line element sets, or of OMM as CSV or JSON"
    )
    reach_km: float = Field(gt=0, le=1e5, description="the farthest that a station links to a satellite")
    nearest: int | None = Field(None, ge=1, description="a station links only to this many")
    epoch: datetime | None = Field(None, description="by default 2000-01-01 UTC, or the file's latest")
    start: fields.Time = Field(0, description="the run begins this long after the epoch")
    stations: Annotated[list[StationSpec], WrapValidator(_or_table, list[StationSpec] | str)] = Field(
        description="a list, or a table with `name`, `latitude` and `longitude`"
    )

    @model_validator(mode="after")
    def _has_orbits(self) -> Self:
        for key in _SHELL_KEYS:
            if not self.tle and getattr(self, key) is None:
                raise InputError(f"{key!r} is missing; give it, or a `tle` file")
        for key in ("inclination", "revolutions_per_day", "stagger"):
            if self.tle and key in self.model_fields_set:
                raise error_at(key, f"a `tle` file gives the orbits, so it takes no `{key}`")
        return self

    def self_contained(
        self, folder: Path, document: Document, notes: list[str], is_written_out: bool
    ) -> "ConstellationSpec":
        """With what its files hold in place of their names."""
        written = self.model_dump(include=self.model_fields_set - {"stations"})
        stations: Any = self.stations
        if isinstance(stations, str):
            with document.at(*_KEY, "stations"):
                stations, remarks = read_stations(text_source(stations, folder, document.where(_KEY)))
            notes += remarks
        if self.tle:
            with document.at(*_KEY, "tle"):
                source = text_source(self.tle, folder, document.where(_KEY))
                elements = read_elements(source, is_recorded=is_written_out and isinstance(source, Inline))
            notes += elements.notes
            shape = dict(zip(("planes", "per_plane"), elements.shape or (), strict=False))
            written = shape | written | {"tle": elements.as_text()}
        return document.validate(ConstellationSpec, written | {"stations": stations}, *_KEY)


def constellation_of(spec: ConstellationSpec) -> tuple[Constellation, Draft]:
    """From a self-contained spec."""
    if len(spec.stations) < 2:
        raise InputError("a constellation needs at least two stations")
    names, fleet, pairs, notes = _satellites(spec)
    check_routing_state(len(spec.stations), len(pairs))
    places = np.array([(station.longitude, station.latitude) for station in spec.stations])
    sky = Constellation(fleet, np.array(pairs, np.int64).reshape(-1, 2), places, spec.reach_km, spec.nearest)
    draft, positions = Draft(geographic=True, notes=notes), sky.positions(0).round(4).tolist()
    everyone = [*(station.name for station in spec.stations), *names]
    for index, (name, (longitude, latitude, _)) in enumerate(zip(everyone, positions, strict=True)):
        if name in draft.nodes:
            raise InputError(f"two nodes are named {quoted(name)}")
        draft.nodes[name] = DraftNode((longitude, latitude), relays=index >= len(places))
    follower = sky.follow(0)
    targets, latencies = follower.contacts(0).targets.tolist(), follower.trends(0).latencies.round().tolist()
    owners = sky.terminal_owners
    numbers = np.arange(len(owners)) - np.searchsorted(owners, owners) + 1
    sources = [(names[here], None) for here, _ in pairs] + [
        (everyone[owner], f"{everyone[owner]} terminal {number}")
        for owner, number in zip(owners, numbers, strict=True)
    ]
    for (source, link_id), target, latency in zip(sources, targets, latencies, strict=True):
        draft.add_link(DraftLink(source, everyone[target], link_id, int(latency)))
    return sky, draft


def in_orbit(topology: Topology, sky: Constellation) -> Topology:
    is_up = sky.follow(0).contacts(0).is_up.tolist()
    links = [
        replace(
            link,
            moves=True,
            in_contact=is_up[index],
            is_terminal=index >= len(sky.mesh),
            latency_origin="distance",
        )
        for index, link in enumerate(topology.links)
    ]
    return replace(topology, links=links, schedule=sky, stated_endpoints=len(sky.stations))


def _satellites(spec: ConstellationSpec) -> Satellites:
    epoch = spec.epoch and spec.epoch.replace(tzinfo=spec.epoch.tzinfo or UTC)
    planes, per_plane = spec.planes or 0, spec.per_plane or 0
    check_size(planes * per_plane, 0)
    if not spec.tle:
        orbits = walker(planes, per_plane, spec.inclination or 0, spec.revolutions_per_day or 0, spec.stagger)
        names = [f"sat{number}" for number in range(len(orbits))]
        return Satellites(
            names, Fleet(orbits, epoch or _USUAL_EPOCH, spec.start), mesh.grid(planes, per_plane), []
        )
    # The headings are our own by now, so the scenario's `columns` do not apply.
    with stating({}):
        elements = read_elements(text_source(spec.tle, Path(), "tle"), is_recorded=True)
    shape = (planes, per_plane) if planes or per_plane else None
    return from_catalogue(elements.sets, epoch or elements.latest_epoch, spec.start, shape)
