# cython: boundscheck=False, wraparound=False
"""Finds the packets that were overtaken within their conversation."""

from array import array
from collections.abc import Iterable
from typing import Final

from emulator.network.packet import Packet

_LEAST_TO_FORGET = 20_000
# A slot has the flow plus 1, or 0 while it is free; the pair and conversation; and the highest number.
_CELLS: Final = 3
_FIRST_SLOTS: Final = 256


class Reordering:
    """The highest number delivered in each conversation, in a hash table of integers with linear probing."""

    def __init__(self) -> None:
        self._start_over(_FIRST_SLOTS)
        self._forget_at = _LEAST_TO_FORGET

    @property
    def remembers_much(self) -> bool:
        return self._remembered > self._forget_at

    def was_overtaken(self, delivered: Packet) -> bool:
        """A destination's packets come in time order, whatever the turns were."""
        flow, key = delivered.flow + 1, _conversation(delivered)
        at = self._find(flow, key)
        if not self._cells[at]:
            self._put(at, flow, key, delivered.number)
        elif delivered.number < self._cells[at + 2]:
            return True
        else:
            self._cells[at + 2] = delivered.number
        return False

    def forget_all_but(self, under_way: Iterable[Packet]) -> None:
        """Only a packet that is under way can have been overtaken by one that is delivered."""
        kept, count = {}, 0
        for packet in under_way:
            at, count = self._find(packet.flow + 1, _conversation(packet)), count + 1
            if self._cells[at]:
                kept[self._cells[at], self._cells[at + 1]] = self._cells[at + 2]
        self._start_over(self._slots)
        for (flow, key), number in kept.items():
            self._add(flow, key, number)
        self._forget_at = _LEAST_TO_FORGET + 8 * count

    def _start_over(self, slots: int) -> None:
        self._slots, self._remembered = slots, 0
        self._cells = array("q", [0]) * (_CELLS * slots)

    def _find(self, flow: int, key: int) -> int:
        """Where its slot starts, or the free one that it would take."""
        mixed = ((key ^ key >> 30 ^ key >> 41 ^ flow << 7) & 0x7FFFFFFF) * 1_327_217_885 >> 20
        while True:
            at = _CELLS * (mixed & (self._slots - 1))
            if not self._cells[at] or (self._cells[at] == flow and self._cells[at + 1] == key):
                return at
            mixed += 1

    def _add(self, flow: int, key: int, number: int) -> None:
        self._put(self._find(flow, key), flow, key, number)

    def _put(self, at: int, flow: int, key: int, number: int) -> None:
        self._cells[at], self._cells[at + 1], self._cells[at + 2] = flow, key, number
        self._remembered += 1
        if 2 * self._remembered > self._slots:
            self._grow()

    def _grow(self) -> None:
        old = self._cells
        self._start_over(2 * self._slots)
        for slot in range(self._slots // 2):
            if old[_CELLS * slot]:
                self._add(old[_CELLS * slot], old[_CELLS * slot + 1], old[_CELLS * slot + 2])


def _conversation(packet: Packet) -> int:
    return (packet.source << 16 | packet.destination) << 30 | packet.conversation
