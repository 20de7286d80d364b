"""Which of a file's objects fly in the network, and how they link."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from emulator.errors import Caveat, InputError, listed, quoted
from emulator.network.orbits import mesh
from emulator.network.orbits.element_set import ElementSet
from emulator.network.orbits.fleet import Fleet
from emulator.network.orbits.shells import Shell, shells_of
from emulator.network.schedule import Indexes
from emulator.network.units import DAY, SECOND

_STALE_DAYS = 30
_NAMED, _DESCRIBED_SHELLS = 4, 8


class Satellites(NamedTuple):
    names: list[str]
    fleet: Fleet
    pairs: list[mesh.Ends]
    notes: list[str]


def from_catalogue(
    sets: list[ElementSet], epoch: datetime, start: int, shape: tuple[int, int] | None
) -> Satellites:
    """With a `shape`, of planes and the satellites in each, the sets are listed plane by plane."""
    if shape and shape[0] * shape[1] != len(sets):
        raise InputError(
            f"the file has {len(sets):,} satellites, which is not {shape[0]} planes of {shape[1]}"
        )
    flying, notes = _in_orbit(sets, epoch, start)
    names, fleet = [sets[at].name for at in flying], Fleet([sets[at].orbit for at in flying], epoch, start)
    shells = shells_of(fleet)
    if shape:
        pairs = mesh.among(flying, mesh.grid(*shape))
        notes += _unlike_the_orbits(shells, np.array(flying) // shape[1])
    else:
        kept = sorted(member for shell in shells for member in shell.members.tolist())
        pairs = mesh.among(kept, mesh.by_orbits(fleet, shells))
        notes += _on_shells(shells, names)
        names, fleet = [names[at] for at in kept], fleet.only(kept)
    return Satellites(names, fleet, pairs, notes + _on_lifetimes(fleet, names))


def _in_orbit(sets: list[ElementSet], epoch: datetime, start: int) -> tuple[list[int], list[str]]:
    lifetimes = Fleet([one.orbit for one in sets], epoch, start).lifetimes.tolist()
    wait = timedelta(seconds=start / SECOND)
    is_down = [
        lifetime < 0 or bool(one.decay_date and one.decay_date - epoch <= wait)
        for one, lifetime in zip(sets, lifetimes, strict=True)
    ]
    if all(is_down):
        raise InputError(
            "SGP4 finds no orbit for any satellite at the start; they may have decayed by then, "
            "so check `epoch` and `start`"
        )
    down = [one.name for one, has_decayed in zip(sets, is_down, strict=True) if has_decayed]
    notes: list[str] = [
        Caveat(f"left out what has decayed by the start, or has no orbit: {_names_text(down)}")
    ]
    return [at for at, has_decayed in enumerate(is_down) if not has_decayed], notes if down else []


def _on_shells(shells: list[Shell], names: list[str]) -> list[str]:
    notes: list[str] = []
    placed = {member for shell in shells for member in shell.members.tolist()}
    in_planes = {member for shell in shells for plane in shell.full_planes for member in plane.tolist()}
    if strays := [name for at, name in enumerate(names) if at not in placed]:
        notes.append(
            Caveat(f"left out what flies above or below its shell, in no plane: {_names_text(strays)}")
        )
    if spares := [names[at] for at in sorted(placed - in_planes)]:
        notes.append(f"taken for spares, so the links between planes pass them by: {_names_text(spares)}")
    if len(shells) > 1:
        largest = sorted(shells, key=lambda shell: -len(shell.members))[:_DESCRIBED_SHELLS]
        listed = "; ".join(map(_described, largest)) + "; …" * (len(largest) < len(shells))
        notes.append(f"the satellites form {len(shells):,} shells, and no link joins two shells: {listed}")
    return notes + [
        Caveat(f"one shell has no distinct planes, so it is cut into slices of 2°: {_described(shell)}")
        for shell in shells
        if shell.is_sliced
    ]


def _unlike_the_orbits(shells: list[Shell], stated_planes: Indexes) -> list[str]:
    if len(shells) > 1:
        cause = f"the satellites form {len(shells):,} shells"
    elif sum(len(set(stated_planes[plane])) for plane in shells[0].planes) > len(set(stated_planes)):
        cause = "the file does not list the satellites plane by plane"
    else:
        return []
    outcome = "they are linked as `planes` and `per_plane` say; without those, the orbits decide"
    return [Caveat(f"{cause}, but {outcome}")]


def _on_lifetimes(fleet: Fleet, names: list[str]) -> list[str]:
    notes: list[str] = []
    if stale := [names[at] for at in np.flatnonzero(np.abs(fleet.ages) > _STALE_DAYS * DAY)]:
        cause = f"elements from more than {_STALE_DAYS} days before or after the start give unreliable places"
        notes.append(Caveat(f"{cause}: {_names_text(stale)}"))
    if falling := [names[at] for at in np.argsort(fleet.lifetimes) if fleet.lifetimes[at] < DAY]:
        first = f"the first after {fleet.lifetimes.min() / SECOND:,.0f} s"
        notes.append(
            f"what decays within a day of the start, {first}, loses its links: {_names_text(falling)}"
        )
    return notes


def _described(shell: Shell) -> str:
    return f"{len(shell.members):,} at {shell.height_km:,.0f} km and {shell.inclination:.1f}°"


def _names_text(names: list[str]) -> str:
    return listed(list(map(quoted, names)), _NAMED)
