"""What neighbours tell each other of load. While no link is priced, they tell each other nothing."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from emulator.routers.learners.q_multipath.adjacency import HELLO_BYTES

_BITS_A_DESTINATION = 16 + 2
# An advert is forgotten if this many are missed, so silence means that all is calm again.
MISSED_TO_FORGET = 4
_GREATEST_HALF_FLOAT = 60_000.0


class LoadAdvert(NamedTuple):
    """By destination: how far the sender's V is above its idle value, and its reliance on the reader."""

    surcharges: memoryview
    reliance: bytearray
    valid_for: float


def advert_bytes(node_count: int) -> int:
    return HELLO_BYTES + ceil(_BITS_A_DESTINATION * node_count / 8)


def as_sent(surcharges: Any) -> memoryview:
    """Rounded to 16 bits."""
    return memoryview(np.minimum(surcharges, _GREATEST_HALF_FLOAT).astype(np.float16).astype(np.float64))
