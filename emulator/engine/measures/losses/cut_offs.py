"""Which incident left a node with no path to a destination."""

from functools import cached_property
from typing import Final

from emulator.scenario.faults.state import NOBODY, FaultState

# In place of an incident: there is a path, which the router has not found.
UNEXPLAINED: Final = -2


class CutOffs:
    """Of one state of the network. It works nothing out until a packet is dropped for lack of a route."""

    def __init__(self, state: FaultState) -> None:
        self._state = state
        self._found: dict[tuple[int, int], int] = {}

    def cause(self, node: int, destination: int) -> int:
        if self._reached[node] >> destination & 1:
            return UNEXPLAINED
        key = self._reached[node], destination
        if key not in self._found:
            self._found[key] = self._first_to_part(node, destination)
        return self._found[key]

    def _first_to_part(self, node: int, destination: int) -> int:
        """The links out of the node's side part the two, as do those into the destination's.

        Each such cut is the doing of the last incident that it took, and the oldest cut counts.
        """
        if not self._reached_intact[node] >> destination & 1:
            return NOBODY
        near, reached = self._reached[node], self._reached
        barriers = [
            (
                near >> tail & 1 and not near >> head & 1,
                reached[head] >> destination & 1 and not reached[tail] >> destination & 1,
                incident,
            )
            for tail, head, incident in self._barriers
        ]
        cuts = (
            [incident for leaves, _, incident in barriers if leaves],
            [incident for _, enters, incident in barriers if enters],
            [incident for leaves, enters, incident in barriers if leaves and enters],
        )
        return min((max(cut) for cut in cuts if cut), default=NOBODY)

    @cached_property
    def _reached(self) -> list[int]:
        return self._state.reachable_from_all()

    @cached_property
    def _barriers(self) -> list[tuple[int, int, int]]:
        return list(self._state.barriers())

    @cached_property
    def _reached_intact(self) -> list[int]:
        return self._state.reachable_from_all([(tail, head) for tail, head, _ in self._barriers])
