"""Whether unlike traffic has shared the drops of a queue in which packets were counted by rates."""

from typing import Any

import numpy as np

from emulator.engine.measures.outcomes import Outcomes
from emulator.network.packet import QUEUE_FULL
from emulator.network.topology import FIFO
from emulator.scenario.plan import Plan

_RANDOM = -1


class SharedQueues:
    """Rates give all of a queue's traffic the same loss. Packets of one size that come at random from one
    node do lose alike. Otherwise their shares depend on sizes and timing that rates leave out.
    """

    def __init__(self, plan: Plan) -> None:
        self.has_unlike_drops = False
        # By place and class: the source, size and timing of the first that was dropped there.
        self._first: dict[tuple[int, int], list[int]] = {}
        self.follow(plan)

    def follow(self, plan: Plan) -> None:
        self._is_by_rates = plan.sampling > 1 or plan.skips_quiet
        self._by_class = [at for at, link in enumerate(plan.topology.links) if link.discipline != FIFO]
        self._random = [flow for flow, one in enumerate(plan.demands) if one.traffic.arrivals == "poisson"]

    def count(self, c: Outcomes, is_judged: Any) -> None:
        if self.has_unlike_drops or not self._is_by_rates:
            return
        rows = np.flatnonzero(is_judged & (c.fate == QUEUE_FULL) & (c.weight > 1))
        places, flows = c.place[rows], c.flow[rows]
        classes = c.traffic_class[rows] * np.isin(~places // 2, self._by_class)
        timings = np.where(np.isin(flows, self._random), _RANDOM, flows)
        kinds = np.column_stack([places, classes, c.source[rows], c.size[rows], timings])
        for place, traffic_class, *kind in set(map(tuple, kinds.tolist())):
            self.has_unlike_drops |= self._first.setdefault((place, traffic_class), kind) != kind
