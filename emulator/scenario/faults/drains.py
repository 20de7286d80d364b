"""A drain comes before work, which would cut whatever it has not moved."""

from collections.abc import Iterable

from emulator.errors import Caveat, listed
from emulator.network.topology import Direction
from emulator.network.units import bit_rate_text
from emulator.scenario.faults.changes import Draining, Incident


def drained_parts(incidents: Iterable[Incident]) -> tuple[list[Direction], list[int]]:
    """The directions, and the nodes."""
    drains = [change for one in incidents for _, change in one.changes if isinstance(change, Draining)]
    directions = {direction for drain in drains for direction in drain.directions}
    return sorted(directions), sorted({node for drain in drains for node in drain.nodes})


class LeftOnDrains(dict[tuple[str, str], float]):
    """By kind and name, the most bit/s: on a link both ways together, or that a node relays for others."""

    def add(self, kind: str, name: str, rate: float) -> None:
        if rate > self.get((kind, name), 0):
            self[kind, name] = rate

    def warnings(self) -> list[Caveat]:
        parts = [
            f"{kind} {name} still {'carries' if kind == 'link' else 'relays'} {bit_rate_text(rate)}"
            for (kind, name), rate in sorted(self.items(), key=lambda one: -one[1])
        ]
        return [Caveat(f"though drained, {listed(parts)}, which work there would cut")] if parts else []
