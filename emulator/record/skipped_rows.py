"""Cuts the frame of a skip into a record's regular rows. The run itself takes no notice of those."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from emulator.engine.seams import Skip
from emulator.network.packet import DELIVERED
from emulator.network.units import MS, SECOND
from emulator.planning.arcs import Floats
from emulator.record.frames import DROP_REASONS, PARTS, Frame, Rows

# By part, each count of packets with the sums that are taken over those packets.
_COUNTS: dict[str, dict[str, tuple[str, ...]]] = {
    "series": {
        "sent": (),
        "delivered": ("delivered_bytes", "delay_ms_sum", "cost_ms_sum", "hops_sum"),
        **dict.fromkeys(DROP_REASONS, ()),
    },
    "classes": {"delivered": ("delay_ms_sum",), "dropped": ()},
    "links": {"packets": ("bytes",), "dropped": ()},
}
_SAMPLES = ("hops", "drops")


class SkippedRows:
    """Packets are spread evenly, and a queue that fills does so in a straight line.

    `before` is the frame that ended as the skip began, and `queues` are by channel as it ends.
    """

    def __init__(self, skip: Skip, before: Frame, queues: Floats) -> None:
        ended, links = skip.outcomes, before.part("links")
        added_ms = skip.delay_growth * ended.weight * (ended.fate == DELIVERED) / MS
        by_class = np.bincount(ended.traffic_class, added_ms, len(before.part("classes")))
        self._growth = {"series": by_class.sum(), "classes": by_class}
        self._before = before
        self._queues = np.bincount(links["channel"], links["queue"], len(queues)), queues

    def of(self, whole: Frame, every: int) -> Iterator[Frame]:
        """The last has the changes of state, since a skip ends at the first of them."""
        times = [whole.start, *range((whole.start // every + 1) * every, whole.end, every), whole.end]
        for start, end in pairwise(times):
            first, last = ((time - whole.start) / (whole.end - whole.start) for time in (start, end))
            parts = {name: self._between(name, whole.part(name), first, last) for name in _COUNTS}
            parts["series"]["skipped_s"] = (end - start) / SECOND
            parts["links"]["offered_s"] *= last - first
            if end < whole.end:
                self._give_state(parts, last)
            else:
                parts = {name: rows for name, rows in whole.parts.items() if name not in _SAMPLES} | parts
            if start == whole.start:
                parts |= {name: whole.part(name) for name in _SAMPLES}
            yield Frame(start, end, {name: rows for name, rows in parts.items() if len(rows)})

    def _between(self, name: str, whole: Rows, first: float, last: float) -> Rows:
        """From one share of the skip to another, in whole packets."""
        rows = whole.copy()
        for count, sums in _COUNTS[name].items() if len(rows) else ():
            total = whole[count].astype(np.float64)
            low, high = np.rint(first * total), np.rint(last * total)
            rows[count], total = high - low, total.clip(min=1)
            for column in sums:
                past_middle = (low + high) / (2 * total) - 0.5
                growth = self._growth[name] * past_middle if column == "delay_ms_sum" else 0
                rows[column] = (whole[column] + growth) * (high - low) / total
        return rows

    def _give_state(self, parts: dict[str, Rows], share: float) -> None:
        for gauge in PARTS["series"].gauges:
            parts["series"][gauge] = self._before.part("series")[gauge]
        first, last = (queues[parts["links"]["channel"]] for queues in self._queues)
        parts["links"]["queue"] = np.rint(first + share * (last - first))
        parts["splits"] = self._before.part("splits")
