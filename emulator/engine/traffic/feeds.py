"""One traffic entry's packets, on the run's clock."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from emulator.engine.kernel.calendar import first_order
from emulator.engine.kernel.convoy import Convoy
from emulator.engine.network import Network
from emulator.engine.traffic.arrivals import Nodes, conversation_hashes, draw_blocks
from emulator.engine.traffic.picking import PICKS, picked
from emulator.network.cost_table import CostTable
from emulator.network.packet import Packet
from emulator.network.streams import stream_seed
from emulator.network.units import NEVER, SECOND
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import Packets, Series

LEAST_RATE = 1e-15
# A block has a row of these for each packet. The last is a subclass's own.
_TIME: Final = 0
_SOURCE: Final = 1
_DESTINATION: Final = 2
_CONVERSATION: Final = 3
_OWN: Final = 4
_COLUMNS: Final = 5


class BlockFeed:
    """Feeds blocks of packets, which a subclass makes."""

    def __init__(self, flow: int, demand: Demand, plan: Plan, network: Network) -> None:
        self.sent = 0
        self.stop = demand.stop
        self.entrances: Any = network.entrances
        self._flow = flow
        self._size, self._class = demand.traffic.size, demand.traffic_class
        self._conversations = demand.traffic.conversations
        self._salt = stream_seed(plan.scenario.seed, "conversations", flow)
        self._warmup = plan.scenario.warmup
        self._max_hops = plan.max_hops
        self._network = network
        self._first_order = first_order(len(network.nodes) + flow)
        self.number = self._used = 0
        self._costs: CostTable | None = None
        self._set_block([[NEVER]])

    @property
    def next_at(self) -> int:
        time = self._block[_COLUMNS * self._used + _TIME]
        return time if time < self.stop else NEVER

    def replan(self, demand: Demand, plan: Plan) -> None:
        self.stop = demand.stop

    def scale(self, factor: float, now: int) -> None:
        """Only for a feed that keeps a time of its own."""

    def feed(self, until: int) -> list[Packet]:
        packets: list[Packet] = []
        self._costs = None
        while (time := self._block[_COLUMNS * self._used + _TIME]) < min(until, self.stop):
            at, size, weight = _COLUMNS * self._used, self._packet_size(), self._weight()
            source, destination = self._block[at + _SOURCE], self._block[at + _DESTINATION]
            cost, conversation = self._best_cost(source, destination, size), self._block[at + _CONVERSATION]
            packet: Packet = Packet.__new__(Packet)
            packet.begin(
                self._flow,
                self.number,
                source,
                destination,
                size,
                time,
                cost,
                self._max_hops,
                conversation,
                weight,
            )
            packet.traffic_class = self._class
            entrance: Convoy = self.entrances[source]
            entrance.put(packet, time, self._first_order + self.number)
            packets.append(packet)
            self.number += 1
            self.sent += weight if time >= self._warmup else 0
            self._used += 1
            if self._used == self._block_length:
                self._next_block()
        return packets

    def _set_block(self, columns: Sequence[Any]) -> None:
        block = np.zeros((len(columns[0]), _COLUMNS), np.int64)
        for place, column in enumerate(columns):
            block[:, place] = column
        self._block, self._block_length = block.ravel().data, len(block)

    def _own_column(self) -> int:
        return self._block[_COLUMNS * self._used + _OWN]

    def _weight(self) -> int:
        return 1

    def _packet_size(self) -> int:
        return self._size

    def _best_cost(self, source: int, destination: int, size: int) -> int:
        if self._costs is None:
            self._costs = self._network.best_costs(size)
        return self._costs.between(source, destination)

    def _next_block(self) -> None:
        raise NotImplementedError


class DrawnFeed(BlockFeed):
    """Draws every packet. Scaling the traffic makes the entry's own time run faster or slower."""

    def __init__(self, flow: int, demand: Demand, plan: Plan, network: Network, factor: float) -> None:
        super().__init__(flow, demand, plan, network)
        self._factor, self._scaled_at, self._own_seconds_then = factor, demand.traffic.start, 0.0
        rng = np.random.default_rng(stream_seed(plan.scenario.seed, "traffic", flow))
        self._blocks = draw_blocks(demand, rng)
        self._is_silent = demand.traffic.rate < LEAST_RATE and not isinstance(demand.pairs, Packets)
        if not self._is_silent:
            self._next_block()

    def scale(self, factor: float, now: int) -> None:
        if self._is_silent:
            return
        if now > self._scaled_at:
            self._own_seconds_then += self._seconds_until(now) * self._factor
        self._scaled_at = max(self._scaled_at, now)
        self._factor = factor
        self._time_block()

    def _seconds_until(self, now: int) -> float:
        """Since the latest scaling, were the factor 1."""
        return (now - self._scaled_at) / SECOND

    def _placed(self, seconds: NDArray[np.float64], drawn: Nodes) -> tuple[NDArray[np.float64], Nodes]:
        """From packets' own seconds past the latest scaling, their true seconds past it, and their ends."""
        return seconds, drawn

    def _next_block(self) -> None:
        self._seconds, self._drawn = next(self._blocks)
        self._used = 0
        self._time_block()

    def _time_block(self) -> None:
        if self._factor < LEAST_RATE:
            self._set_block([np.full(len(self._seconds), NEVER)])
            return
        seconds, rows = self._placed((self._seconds - self._own_seconds_then) / self._factor, self._drawn)
        hashes = conversation_hashes(self._salt, rows, self._conversations)
        times = self._scaled_at + np.rint(seconds * SECOND).clip(0, NEVER).astype(np.int64)
        self._set_block([times, rows[0], rows[1], hashes, *rows[3:]])


class SeriesFeed(DrawnFeed):
    """Its own time runs faster while the matrix is larger than the mean. That matrix picks the pair."""

    def __init__(self, flow: int, demand: Demand, plan: Plan, network: Network, factor: float) -> None:
        series = demand.pairs
        assert isinstance(series, Series)
        times, firsts, _ = series.matrices
        self._ends = np.array([series.sources, series.destinations])
        self._running = series.amounts.cumsum()
        self._before = np.concatenate([[0.0], self._running])[firsts]
        self._totals = np.diff(self._before, append=self._running[-1])
        self._last_rows = np.searchsorted(self._running, self._before + self._totals * (1 - 1e-12))
        self._levels = series.levels
        # A lone matrix holds throughout.
        self._starts = times / SECOND * (times.size > 1)
        self._volumes = np.concatenate([[0.0], (np.diff(self._starts) * self._levels[:-1]).cumsum()])
        super().__init__(flow, demand, plan, network, factor)

    def _volume_at(self, time: int) -> float:
        turn = int(np.searchsorted(self._starts, time / SECOND, "right")) - 1
        if turn < 0:
            return 0.0
        return float(self._volumes[turn] + (time / SECOND - self._starts[turn]) * self._levels[turn])

    def _seconds_until(self, now: int) -> float:
        return self._volume_at(now) - self._volume_at(self._scaled_at)

    def _placed(self, seconds: NDArray[np.float64], drawn: Nodes) -> tuple[NDArray[np.float64], Nodes]:
        volumes = self._volume_at(self._scaled_at) + seconds.clip(0)
        turns = np.searchsorted(self._volumes, volumes, "right") - 1
        levels, never = self._levels[turns], np.full(turns.size, np.inf)
        into_turn = np.divide(volumes - self._volumes[turns], levels, out=never, where=levels > 0)
        at = self._starts[turns] + into_turn
        points = self._before[turns] + drawn[0] / PICKS * self._totals[turns]
        rows, places = picked(self._running, points, self._last_rows[turns])
        return at - self._scaled_at / SECOND, np.vstack([self._ends[:, rows], places])


class TraceFeed(DrawnFeed):
    def _packet_size(self) -> int:
        return self._own_column()

    def _best_cost(self, source: int, destination: int, size: int) -> int:
        return self._network.best_cost(source, destination, size)


def feed_for(demand: Demand) -> type[DrawnFeed]:
    kinds: dict[type, type[DrawnFeed]] = {Series: SeriesFeed, Packets: TraceFeed}
    return kinds.get(type(demand.pairs), DrawnFeed)
