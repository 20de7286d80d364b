"""The pairs that are sending between two changes."""

import numpy as np

from emulator.engine.traffic.rate_feed import RateFeed
from emulator.planning.arcs import Indexes
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import NO_PAIRS, PairRates

_TELLING_SHARE = 1e-3


class Sending:
    """A row for each pair of each entry, in the order of the entries, sources and destinations."""

    def __init__(self, sources: dict[int, RateFeed], demands: list[Demand]) -> None:
        self.entries = [(source, demands[flow].traffic) for flow, source in sources.items()]
        counts = [len(source.pairs.rates) for source in sources.values()]
        columns = zip(NO_PAIRS, *(source.pairs for source in sources.values()), strict=True)
        self.sources, self.destinations, self.rates = PairRates(*map(np.concatenate, columns))
        self.flows, self.sizes, self.conversations, self.is_random, self.classes = (
            np.repeat(np.array(by_entry, np.int64), counts)
            for by_entry in (
                list(sources),
                [traffic.size for _, traffic in self.entries],
                [traffic.conversations for _, traffic in self.entries],
                [source.is_random for source in sources.values()],
                [demands[flow].traffic_class for flow in sources],
            )
        )
        weights = np.concatenate([np.zeros(0), *(source.weights for source in sources.values())])
        objects = self.rates / weights
        # A trial need not wait for the packets of a pair so slow that they tell it nothing.
        self.is_telling = objects >= _TELLING_SHARE * objects.max(initial=0)
        self._keys = _key(self.flows, self.sources, self.destinations)

    def __len__(self) -> int:
        return len(self.rates)

    def rows_of(self, flows: Indexes, sources: Indexes, destinations: Indexes) -> Indexes:
        """Of packets. -1 for one whose pair has stopped, or tells nothing."""
        keys = _key(flows, sources, destinations)
        rows = np.searchsorted(self._keys, keys)
        return np.where(np.append(np.where(self.is_telling, self._keys, -1), -1)[rows] == keys, rows, -1)


def _key(flows: Indexes, sources: Indexes, destinations: Indexes) -> Indexes:
    return (flows << 16 | sources) << 16 | destinations
