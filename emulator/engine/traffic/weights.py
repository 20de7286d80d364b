"""How many real packets each pair's objects stand for, from now until the next change.

It follows only from the run's `sampling` and the present, so that a run that is steered can be repeated. The
router plays no part, so that all routers meet the same objects.
"""

import numpy as np

from emulator.network.topology import DRAINED_METRIC
from emulator.planning.arcs import Floats, Indexes
from emulator.planning.rates import Rates, Volume
from emulator.planning.servers import Servers
from emulator.planning.splits import Splits, shortest_splits
from emulator.scenario.faults.state import FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.planning import arcs_of, servers_of
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import PairRates
from emulator.scenario.traffic.sampling import least_object_rate, spare_objects

# Objects a second. A full link has one each 0.1 ms, and any link in use has one in the time a reroute takes.
_ON_A_FULL_LINK, _ON_ANY_LINK = 10_000, 300


class Weights:
    def __init__(self, plan: Plan, state: FaultState) -> None:
        self._plan, self._state = plan, state
        self._intact = self._metrics()
        self._servers: Servers | None = None
        self._routings: list[Splits] = []
        self._destinations = np.zeros(0, np.int64)

    def note_change(self) -> None:
        """To the network."""
        self._servers = None

    def of(self, sending: list[tuple[Demand, PairRates]]) -> list[Indexes]:
        """For each pair of each of these entries."""
        counts, sampling = [len(pairs.rates) for _, pairs in sending], self._plan.sampling
        if sampling == 1 or not any(counts):
            return [np.ones(count, np.int64) for count in counts]
        columns = zip(*(one for _, one in sending), strict=True)
        pairs = PairRates(*map(np.concatenate, columns))
        sizes = np.repeat([demand.traffic.size for demand, _ in sending], counts)
        is_listed = np.repeat([demand.has_own_figures(self._plan.scenario) for demand, _ in sending], counts)
        classes = np.repeat([demand.traffic_class for demand, _ in sending], counts)
        objects = float(pairs.rates.sum()) / sampling
        by_load, by_use, has_no_path = self._needs_of_links(pairs, sizes, classes)
        rates = [
            _within(by_load, pairs.rates, spare_objects(objects)),
            _within(by_use, pairs.rates, spare_objects(objects) / 2),
            np.where(
                is_listed | has_no_path,
                least_object_rate(objects, int((is_listed | has_no_path).sum()), is_listed=True),
                least_object_rate(objects, len(sizes), is_listed=False),
            ),
        ]
        weights = (pairs.rates / np.max(rates, axis=0) + 1e-9).clip(1, sampling).astype(np.int64)
        return np.split(weights, np.cumsum(counts)[:-1])

    def _needs_of_links(
        self, pairs: PairRates, sizes: Indexes, classes: Indexes
    ) -> tuple[Floats, Floats, Indexes]:
        """The objects a second that each pair must have for the fullest link on its way, and the emptiest.

        A class that has a queue of its own there needs as many as a whole link.
        """
        destinations, columns = np.unique(pairs.destinations, return_inverse=True)
        servers = self._route(destinations).by_class
        stops = servers.stops_of(classes, pairs.sources * len(destinations) + columns, self._routings[0])
        routings = [servers.for_classes(splits) for splits in self._routings]
        volume = Volume.entering(routings[0], stops, pairs.rates, sizes, is_random=False)
        needs, has_no_path = np.zeros((2, len(stops))), np.zeros(len(stops), np.int64)
        for splits in routings:
            rates = Rates(servers, splits, volume, drops_excess=False)
            offered = np.where(rates.offered.packets > 0, rates.offered.packets, np.inf)
            is_link = np.arange(len(offered)) < len(servers.losses)
            wants = _ON_A_FULL_LINK * rates.loads.clip(max=1), _ON_ANY_LINK * is_link
            for need, wanted in zip(needs, wants, strict=True):
                ahead = splits.worst_ahead(rates.along_hops(wanted / offered), np.maximum)
                np.maximum(need, pairs.rates * ahead[stops], out=need)
            has_no_path |= np.bincount(splits.owners, minlength=len(splits.nodes))[stops] == 0
        return needs[0], needs[1], has_no_path

    def _route(self, destinations: Indexes) -> Servers:
        """A router may go by metric or by delay, and may not have heard of any change."""
        if self._servers is None or not np.array_equal(destinations, self._destinations):
            self._servers, self._destinations = servers_of(self._state, self._plan), destinations
            arcs = self._servers.arcs
            intact = [
                np.pad(one, (0, len(arcs.tails) - len(one)), constant_values=np.inf) for one in self._intact
            ]
            distinct = {one.tobytes(): one for one in (*self._metrics(), *intact)}
            self._routings = [shortest_splits(arcs, one, destinations) for one in distinct.values()]
        return self._servers

    def _metrics(self) -> list[Floats]:
        arcs, metrics = arcs_of(self._state, len(self._plan.topology.nodes))
        if not any(link.metric for link in self._state.links):
            return [metrics]
        return [metrics, np.where(metrics < DRAINED_METRIC, arcs.delays / 1e6, metrics)]


def _within(wanted: Floats, packets: Floats, spare: float) -> Floats:
    """All alike get less, if together they would have more objects a second than there are to spare."""
    return wanted * min(spare / max(float(np.minimum(wanted, packets).sum()), 1e-300), 1)
