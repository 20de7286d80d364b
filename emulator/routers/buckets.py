# cython: boundscheck=False, wraparound=False, overflowcheck=False
"""The buckets of a split that are in use: each one's exit, and when it last had a packet."""

from array import array
from typing import Final

BUCKETS = 256
NO_EXIT = -1
_FIRST_SLOTS: Final = 4
# A slot has its bucket's number, or -1 while it is free; the exit's place in the split; and the time.
_CELLS: Final = 3


class Buckets:
    """A hash table of numbers, as a large network has millions, and an object for each would be slow."""

    __slots__ = ("_cells", "_free", "_slots")

    def __init__(self) -> None:
        self._slots = self._free = 0
        self._start_over(_FIRST_SLOTS)

    def find(self, number: int) -> int:
        """Its slot, which is good until the next call. A new bucket's has `NO_EXIT`."""
        slot = number & (self._slots - 1)
        while self._cells[_CELLS * slot] != number:
            if self._cells[_CELLS * slot] < 0:
                if not self._free:
                    self._grow()
                    return self.find(number)
                self._cells[_CELLS * slot], self._free = number, self._free - 1
                break
            slot = (slot + 1) & (self._slots - 1)
        return slot

    def exit_at(self, slot: int) -> int:
        return int(self._cells[_CELLS * slot + 1])

    def used_at(self, slot: int) -> float:
        return self._cells[_CELLS * slot + 2]

    def use(self, slot: int, exit_place: int, now: float) -> None:
        self._cells[_CELLS * slot + 1], self._cells[_CELLS * slot + 2] = exit_place, now

    def _start_over(self, slots: int) -> None:
        self._cells = array("d", [NO_EXIT]) * (_CELLS * slots)
        self._slots, self._free = slots, slots if slots == BUCKETS else slots * 3 // 4

    def _grow(self) -> None:
        old, slots = self._cells, self._slots
        self._start_over(min(4 * slots, BUCKETS))
        for slot in range(slots):
            at = _CELLS * slot
            if old[at] >= 0:
                self.use(self.find(int(old[at])), int(old[at + 1]), old[at + 2])
