"""What neighbours tell each other of load. While no link is priced, they tell each other nothing."""

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.routers.learners.q_multipath.adjacency import HELLO_BYTES
from emulator.routers.learners.q_multipath.loop_avoidance import Reliance

_BITS_A_DESTINATION = 16 + 2
# An advert is forgotten if this many are missed, so silence means that all is calm again.
MISSED_TO_FORGET = 4
_GREATEST_HALF_FLOAT = 60_000.0


class LoadAdvert(NamedTuple):
    """By destination: how far the sender's V is above its idle value, and its reliance on the reader."""

    surcharges: NDArray[np.float16]
    reliance: Reliance
    valid_for: float


def advert_bytes(node_count: int) -> int:
    return HELLO_BYTES + ceil(_BITS_A_DESTINATION * node_count / 8)


def as_sent(surcharges: NDArray[np.float64]) -> NDArray[np.float16]:
    return np.minimum(surcharges, _GREATEST_HALF_FLOAT).astype(np.float16)
