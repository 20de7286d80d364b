# cython: boundscheck=False, wraparound=False, overflowcheck=False, nonecheck=False
"""A binary heap by time and then order, in which only integers move, so that it compiles to plain C."""

from array import array
from typing import Any

from emulator.network.units import NEVER


class Heap:
    """Each member has a number for as long as it is here. The places past `size` keep the free numbers.

    A hop waits mostly for memory, so all is in one array. From `4 * place` on come a time, an order and a
    number, and at `4 * number + 3` is that member's place.
    """

    __slots__ = ("_cells", "first_time", "members", "size")

    def __init__(self) -> None:
        self.size, self.first_time = 0, NEVER
        # By number.
        self.members: list[Any] = [None]
        self._cells = array("q", [0] * 4)

    def first(self) -> Any:
        return self.members[self._cells[2]]

    def add(self, member: object, time: int, order: int) -> int:
        place = self.size
        if place == len(self.members):
            self._grow()
        number = self._cells[4 * place + 2]
        self.members[number] = member
        self.size = place + 1
        self._settle(place, number, time, order)
        return number

    def remove(self, number: int) -> None:
        self.members[number] = None
        self.size -= 1
        last = 4 * self.size
        if (moved := self._cells[last + 2]) != number:
            hole = self._cells[4 * number + 3]
            self._settle(hole, moved, self._cells[last], self._cells[last + 1])
            self._cells[last + 2] = number
        elif not last:
            self.first_time = NEVER

    def change(self, number: int, time: int, order: int) -> None:
        self._settle(self._cells[4 * number + 3], number, time, order)

    def delay_all(self, length: int) -> None:
        for place in range(self.size):
            self._cells[4 * place] += length
        self.first_time += length if self.size else 0

    def _settle(self, hole: int, number: int, time: int, order: int) -> None:
        """The hole moves up or down until the member fits in it."""
        start = hole
        while hole and not self._is_before(parent := (hole - 1) >> 1, time, order):
            hole = self._move(parent, hole)
        while hole >= start and (child := 2 * hole + 1) < self.size:
            if child + 1 < self.size:
                left = 4 * child
                child += self._is_before(child + 1, self._cells[left], self._cells[left + 1])
            if not self._is_before(child, time, order):
                break
            hole = self._move(child, hole)
        self._put(hole, number, time, order)
        self.first_time = self._cells[0]

    def _is_before(self, place: int, time: int, order: int) -> bool:
        """Without a branch, as which is earlier cannot be foreseen."""
        at = 4 * place
        return self._cells[at] - (self._cells[at + 1] < order) < time

    def _move(self, place: int, hole: int) -> int:
        at = 4 * place
        self._put(hole, self._cells[at + 2], self._cells[at], self._cells[at + 1])
        return place

    def _put(self, place: int, number: int, time: int, order: int) -> None:
        at = 4 * place
        self._cells[at], self._cells[at + 1], self._cells[at + 2] = time, order, number
        self._cells[4 * number + 3] = place

    def _grow(self) -> None:
        room = len(self.members)
        self.members += [None] * room
        self._cells = array("q", bytes(self._cells) * 2)
        for number in range(room, 2 * room):
            self._cells[4 * number + 2] = number
