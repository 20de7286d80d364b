"""How many whole steps of bandwidth keep a link within a limit."""

from typing import NamedTuple

import numpy as np

from emulator.planning.arcs import FULL, Floats, Indexes


class Sizing(NamedTuple):
    """`sizes` is by arc. A step adds to both directions of a link."""

    limit: float
    step: float
    sizes: Floats

    def steps(self, levels: Floats, sizes: Floats) -> Indexes:
        """By link, for arcs that reach these levels at these sizes."""
        excess = levels / (self.limit * FULL) - 1
        steps = np.ceil(excess * np.where(excess > 0, sizes, 0) / self.step).astype(np.int64)
        by_link: Indexes = np.maximum(steps[::2], steps[1::2])
        return by_link
