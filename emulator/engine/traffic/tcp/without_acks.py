"""The figures that TCP's ACKs flatter, as they are small and return by other queues than the data."""

from copy import deepcopy
from typing import Any

from emulator.engine.measures.classes import ClassTally
from emulator.engine.measures.histogram import Histogram
from emulator.engine.measures.outcomes import Outcomes
from emulator.engine.measures.summary_types import Summary
from emulator.network.packet import DELIVERED, REAL_FLOWS, REPLIES
from emulator.network.units import MS


class WithoutAcks:
    """Until the first ACK they equal the monitor's own tallies, so only then are those copied."""

    def __init__(self, delay: Histogram, classes: ClassTally | None) -> None:
        self._delay, self._classes, self._has_acks = delay, classes, False

    def count(self, c: Outcomes, counted: Any, judged: Any) -> None:
        """Before the monitor's tallies count them."""
        is_ack = (c.flow >= REPLIES) & (c.flow < REAL_FLOWS)
        if not self._has_acks:
            if not (is_ack & counted).any():
                return
            self._delay, self._classes, self._has_acks = deepcopy(self._delay), deepcopy(self._classes), True
        measured = judged & ~is_ack & (c.fate == DELIVERED)
        self._delay.add((c.ended_at - c.sent_at)[measured], c.weight[measured])
        if self._classes is not None:
            self._classes.count(c, counted & ~is_ack, judged & ~is_ack)

    def add_to(self, summary: Summary) -> None:
        if not self._has_acks:
            return
        summary["without_acks"] = {"delay_ms": self._delay.figures(MS)}
        for name, outcome in self._classes.outcomes().items() if self._classes else ():
            if outcome["sent"] < summary["classes"][name]["sent"]:
                summary["classes"][name]["without_acks"] = outcome
