"""How each class of traffic fared."""

from typing import Any

import numpy as np

from emulator.engine.measures.histogram import Histogram
from emulator.engine.measures.outcomes import PAIR_SHIFT, Outcomes
from emulator.engine.measures.summary_types import ClassOutcome
from emulator.network.packet import DELIVERED
from emulator.network.units import MS


def pair_key(source: Any, destination: Any, traffic_class: Any) -> Any:
    return (traffic_class << PAIR_SHIFT | source) << PAIR_SHIFT | destination


class ClassTally:
    """Each figure is over the same packets as the summary's own."""

    def __init__(self, names: list[str], follows_pairs: bool) -> None:
        # By `pair_key`, as a pair's SLA in one class is not judged by its packets in another.
        self.sent_by_pair, self.delay_by_pair = set[int](), Histogram()
        self._follows_pairs = follows_pairs
        self._names, self._delay = names, Histogram()
        # By whether the packets were judged, whether they were delivered, and their class.
        self._packets = np.zeros((2, 2, len(names)), np.int64)

    def count(self, c: Outcomes, counted: Any, judged: Any) -> None:
        delivered = c.fate == DELIVERED
        cells = (2 * judged + delivered) * len(self._names) + c.traffic_class
        np.add.at(self._packets.reshape(-1), cells, c.weight * counted)
        rows = np.flatnonzero(judged & delivered)
        delays = (c.ended_at - c.sent_at)[rows]
        self._delay.add(delays, c.weight[rows], c.traffic_class[rows])
        if self._follows_pairs:
            pairs = pair_key(c.source, c.destination, c.traffic_class)
            self.sent_by_pair.update(np.unique(pairs[judged & (c.weight > 0)]).tolist())
            self.delay_by_pair.add(delays, c.weight[rows], pairs[rows])

    def outcomes(self) -> dict[str, ClassOutcome]:
        return {name: self._outcome(place) for place, name in enumerate(self._names)}

    def _outcome(self, place: int) -> ClassOutcome:
        packets = self._packets[:, :, place]
        lost, arrived = packets[1].tolist()
        return {
            "sent": int(packets.sum()),
            "delivered": int(packets[:, 1].sum()),
            "loss": lost / (lost + arrived) if lost + arrived else None,
            "delay_ms": self._delay.figures(MS, place),
        }
