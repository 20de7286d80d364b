# cython: boundscheck=False, wraparound=False, overflowcheck=False, nonecheck=False
"""A binary heap by time and then order, in which only integers move, so that it compiles to plain C."""

from array import array
from typing import Any

from emulator.network.units import NEVER


class Heap:
    """Each member has a number for as long as it is here. The places past `size` keep the free numbers."""

    __slots__ = ("_numbers", "_orders", "_places", "_times", "first_time", "members", "size")

    def __init__(self) -> None:
        self.size, self.first_time = 0, NEVER
        # By number.
        self.members: list[Any] = [None]
        self._places = array("q", [0])
        # By place.
        self._times, self._orders, self._numbers = array("q", [0]), array("q", [0]), array("q", [0])

    def first(self) -> Any:
        return self.members[self._numbers[0]]

    def add(self, member: object, time: int, order: int) -> int:
        place = self.size
        if place == len(self.members):
            self._grow()
        number = self._numbers[place]
        self.members[number], self._places[number], self.size = member, place, place + 1
        self.change(number, time, order)
        return number

    def remove(self, number: int) -> None:
        self.members[number] = None
        self.size = last = self.size - 1
        if (moved := self._numbers[last]) != number:
            self._places[moved] = self._places[number]
            self.change(moved, self._times[last], self._orders[last])
            self._numbers[last] = number
        elif not last:
            self.first_time = NEVER

    def change(self, number: int, time: int, order: int) -> None:
        """Its place is a hole, which moves up or down until the member fits in it."""
        hole = start = self._places[number]
        while hole:
            parent = (hole - 1) >> 1
            its = self._times[parent]
            if its < time or (its == time and self._orders[parent] < order):
                break
            self._times[hole], self._orders[hole] = its, self._orders[parent]
            self._numbers[hole] = moved = self._numbers[parent]
            self._places[moved], hole = hole, parent
        while hole >= start and (child := 2 * hole + 1) < self.size:
            its = self._times[child]
            right = self._times[child + 1] if child + 1 < self.size else its + 1
            if right < its or (right == its and self._orders[child + 1] < self._orders[child]):
                child, its = child + 1, right
            if its > time or (its == time and self._orders[child] > order):
                break
            self._times[hole], self._orders[hole] = its, self._orders[child]
            self._numbers[hole] = moved = self._numbers[child]
            self._places[moved], hole = hole, child
        self._times[hole], self._orders[hole], self._numbers[hole] = time, order, number
        self._places[number], self.first_time = hole, self._times[0]

    def delay_all(self, length: int) -> None:
        for place in range(self.size):
            self._times[place] += length
        self.first_time += length if self.size else 0

    def _grow(self) -> None:
        room = len(self.members)
        self.members += [None] * room
        self._places, self._times = _doubled(self._places), _doubled(self._times)
        self._orders, self._numbers = _doubled(self._orders), _doubled(self._numbers)
        for number in range(room, 2 * room):
            self._numbers[number] = number


def _doubled(cells: Any) -> "array[int]":
    return array("q", bytes(cells) * 2)
