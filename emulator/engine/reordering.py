"""Finds the packets that were overtaken within their conversation."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from emulator.network.packet import Packet

_LEAST_TO_FORGET = 100_000
Whole = TypeVar("Whole", int, NDArray[np.int64])


class Reordering:
    def __init__(self) -> None:
        # The highest number delivered, by flow and then by pair and conversation.
        self._newest: dict[tuple[int, int], int] = {}
        self._forget_at = _LEAST_TO_FORGET

    @property
    def remembers_much(self) -> bool:
        return len(self._newest) > self._forget_at

    def overtaken(self, flows: list[int], conversations: list[int], numbers: list[int]) -> NDArray[np.bool_]:
        """A destination's packets come in time order, whatever the windows were."""
        newest, found = self._newest, np.zeros(len(numbers), np.bool_)
        for row, key in enumerate(zip(flows, conversations, strict=True)):
            if numbers[row] < newest.get(key, 0):
                found[row] = True
            else:
                newest[key] = numbers[row]
        return found

    def forget_all_but(self, under_way: Iterable[Packet]) -> None:
        """Only a packet that is under way can have been overtaken by one that is delivered."""
        keys = {
            (one.flow, conversation_key(one.source, one.destination, one.conversation)) for one in under_way
        }
        self._newest = {key: self._newest[key] for key in keys if key in self._newest}
        self._forget_at = _LEAST_TO_FORGET + 2 * len(keys)


def conversation_key(source: Whole, destination: Whole, conversation: Whole) -> Whole:
    return (source << 16 | destination) << 30 | conversation
