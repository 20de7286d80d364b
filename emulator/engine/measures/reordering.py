"""Finds the packets that were overtaken within their conversation."""

from collections.abc import Iterable
from typing import Final

from emulator.network.packet import Packet

_LEAST_TO_FORGET: Final = 100_000


class Reordering:
    def __init__(self) -> None:
        # The highest number delivered, by flow and then by pair and conversation.
        self._newest: dict[int, dict[int, int]] = {}
        self._remembered, self._forget_at = 0, _LEAST_TO_FORGET

    @property
    def remembers_much(self) -> bool:
        return self._remembered > self._forget_at

    def was_overtaken(self, delivered: Packet) -> bool:
        """A destination's packets come in time order, whatever the turns were."""
        if (newest := self._newest.get(delivered.flow)) is None:
            newest = self._newest[delivered.flow] = {}
        key = _conversation(delivered)
        if (highest := newest.get(key)) is None:
            self._remembered += 1
        elif delivered.number < highest:
            return True
        newest[key] = delivered.number
        return False

    def forget_all_but(self, under_way: Iterable[Packet]) -> None:
        """Only a packet that is under way can have been overtaken by one that is delivered."""
        before, self._newest = self._newest, {}
        keys = {(one.flow, _conversation(one)) for one in under_way}
        for flow, key in keys:
            if key in before.get(flow, {}):
                self._newest.setdefault(flow, {})[key] = before[flow][key]
        self._remembered, self._forget_at = len(keys), _LEAST_TO_FORGET + 2 * len(keys)


def _conversation(packet: Packet) -> int:
    return (packet.source << 16 | packet.destination) << 30 | packet.conversation
