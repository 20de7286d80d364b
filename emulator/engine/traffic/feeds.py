"""One traffic entry's packets, on the run's clock."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from emulator.engine.kernel.calendar import Inbox, first_order
from emulator.engine.kernel.events import Handler
from emulator.engine.network import Network
from emulator.engine.traffic.arrivals import PICKS, Nodes, conversation_hashes, draw_blocks, picked
from emulator.network.best_routes import CostTable
from emulator.network.packet import Packet
from emulator.network.streams import stream_seed
from emulator.network.units import NEVER, SECOND
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import Packets, Series

LEAST_RATE = 1e-15


class BlockFeed:
    """Feeds blocks of packets, which a subclass makes."""

    def __init__(self, flow: int, demand: Demand, plan: Plan, network: Network) -> None:
        self.sent = 0
        self.stop = demand.stop
        # By node: the inbox in which a new packet is put, and what handles it there.
        self.entrances: list[tuple[Inbox, Handler]] = network.entrances
        self._flow = flow
        self._size = demand.traffic.size
        self._conversations = demand.traffic.conversations
        self._salt = stream_seed(plan.scenario.seed, "conversations", flow)
        self._warmup = plan.scenario.warmup
        self._max_hops = plan.max_hops
        self._network = network
        self.number = self._used = 0
        self._costs_to: CostTable | None = None
        # The block: its times, and rows of sources, destinations, conversations and what a subclass adds.
        self._times = [NEVER]
        self._rows: list[list[int]] = []

    @property
    def next_at(self) -> int:
        time = self._times[self._used]
        return time if time < self.stop else NEVER

    def replan(self, demand: Demand, plan: Plan) -> None:
        self.stop = demand.stop

    def scale(self, factor: float, now: int) -> None:
        """Only for a feed that keeps a time of its own."""

    def feed(self, until: int) -> list[Packet]:
        order = first_order(len(self.entrances) + self._flow)
        packets: list[Packet] = []
        while self.next_at < until:
            times, first = self._times, self._used
            last = bisect_left(times, min(until, self.stop), first)
            self._costs_to = None
            for row in range(first, last):
                packet = self._packet(row, self.number + row - first)
                inbox, originate = self.entrances[packet.source]
                inbox.put(packet.sent_at, order + packet.number, originate, packet, None)
                packets.append(packet)
            self.number += last - first
            self.sent += self._real_packets(bisect_left(times, self._warmup, first, last), last)
            self._used = last
            if last == len(times):
                self._next_block()
        return packets

    def _packet(self, row: int, number: int) -> Packet:
        rows = self._rows
        source, destination, size = rows[0][row], rows[1][row], self._size_at(row)
        cost, at = self._best_cost(source, destination, size), self._times[row]
        return Packet(
            self._flow, number, source, destination, size, at, cost, self._max_hops, rows[2][row], 1
        )

    def _real_packets(self, first: int, last: int) -> int:
        return last - first

    def _size_at(self, row: int) -> int:
        return self._size

    def _best_cost(self, source: int, destination: int, size: int) -> int:
        if self._costs_to is None:
            self._costs_to = self._network.best_costs(size)
        return self._costs_to[destination][source]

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
            self._times = [NEVER] * len(self._seconds)
            return
        seconds, rows = self._placed((self._seconds - self._own_seconds_then) / self._factor, self._drawn)
        hashes = conversation_hashes(self._salt, rows, self._conversations)
        self._rows = [row.tolist() for row in (rows[0], rows[1], hashes, *rows[3:])]
        self._times = (self._scaled_at + np.rint(seconds * SECOND).clip(0, NEVER).astype(np.int64)).tolist()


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
    def _size_at(self, row: int) -> int:
        return self._rows[3][row]

    def _best_cost(self, source: int, destination: int, size: int) -> int:
        return self._network.best_cost(source, destination, size)


def feed_for(demand: Demand) -> type[DrawnFeed]:
    kinds: dict[type, type[DrawnFeed]] = {Series: SeriesFeed, Packets: TraceFeed}
    return kinds.get(type(demand.pairs), DrawnFeed)
