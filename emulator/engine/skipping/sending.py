"""The pairs that are sending between two changes."""

import numpy as np

from emulator.analysis.arcs import Indexes
from emulator.engine.outcomes import Outcomes
from emulator.engine.rate_source import RateSource
from emulator.scenario.demand import Demand
from emulator.scenario.pairs import NO_PAIRS, PairRates


class Sending:
    """A row for each pair of each entry, in the order of the entries, sources and destinations."""

    def __init__(self, sources: dict[int, RateSource], demands: list[Demand]) -> None:
        self.entries = [(source, demands[flow].traffic) for flow, source in sources.items()]
        counts = [len(source.pairs.rates) for source in sources.values()]
        columns = zip(NO_PAIRS, *(source.pairs for source in sources.values()), strict=True)
        self.sources, self.destinations, self.rates = PairRates(*map(np.concatenate, columns))
        self.flows, self.sizes, self.conversations, self.is_random = (
            np.repeat(np.array(by_entry, np.int64), counts)
            for by_entry in (
                list(sources),
                [traffic.size for _, traffic in self.entries],
                [traffic.conversations for _, traffic in self.entries],
                [source.is_random for source in sources.values()],
            )
        )
        self._keys = _key(self.flows, self.sources, self.destinations)

    def __len__(self) -> int:
        return len(self.rates)

    def rows_of(self, ended: Outcomes) -> Indexes:
        """-1 for a packet of a pair that has stopped."""
        keys = _key(ended.flow, ended.source, ended.destination)
        rows = np.searchsorted(self._keys, keys)
        return np.where(np.append(self._keys, -1)[rows] == keys, rows, -1)


def _key(flows: Indexes, sources: Indexes, destinations: Indexes) -> Indexes:
    return (flows << 16 | sources) << 16 | destinations
