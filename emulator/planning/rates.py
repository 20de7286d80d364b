"""The model of rates: what steady traffic meets on its way, worked out with no packets."""

import math
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from emulator.network.packet import WAIT_REACH
from emulator.network.units import SECOND
from emulator.planning.arcs import FULL, Floats, Indexes
from emulator.planning.queueing import (
    ONE_SIZE,
    TELLING_LOSS,
    Feed,
    Sizes,
    bunching_of,
    may_overflow,
    may_run_dry,
    size_mix,
)
from emulator.planning.servers import Servers
from emulator.planning.sharing import ORIGIN, STARVED, ClassQueueing, Offer, class_queues, if_greedy
from emulator.planning.splits import Splits, hop_by_hop

_MOST_ROUNDS, _UNDAMPED_ROUNDS, _CLOSE_ENOUGH = 80, 8, 1e-7
_MOST_SIZES, _FEEDS_BACK = 6, 8


class Volume(NamedTuple):
    """A second's traffic. `random_bytes` are those of the bytes that do not come evenly spaced.

    `by_size` divides the packets, unless they are all of one size.
    """

    packets: Floats
    bytes: Floats
    random_bytes: Floats
    by_size: dict[int, Floats]

    @classmethod
    def entering(
        cls, splits: Splits, stops: Indexes, packets: Floats, sizes: Indexes, is_random: ArrayLike
    ) -> "Volume":
        """From demands of so many packets a second, each at its stop."""

        def at_stops(each: ArrayLike) -> Floats:
            return np.bincount(stops, packets * np.asarray(each), len(splits.nodes)).astype(np.float64)

        kinds = size_kinds(np.unique(sizes).tolist())
        of_kind = np.array([kinds.get(size, 0) for size in sizes.tolist()] if kinds else [])
        by_size = {kind: at_stops(of_kind == kind) for kind in set(kinds.values())}
        return cls(at_stops(1), at_stops(sizes), at_stops(sizes * np.asarray(is_random)), by_size)

    def columns(self) -> list[Floats]:
        return [self.packets, self.bytes, self.random_bytes, *self.by_size.values()]

    def with_columns(self, columns: Iterable[Floats]) -> "Volume":
        packets, size, random_bytes, *by_size = columns
        return Volume(packets, size, random_bytes, dict(zip(self.by_size, by_size, strict=True)))


def size_kinds(sizes: Collection[int]) -> dict[int, int]:
    """The size that stands for each in `by_size`: itself, or if they are many, the nearest power of two."""
    if len(sizes) < 2:
        return {}
    return {size: size if len(sizes) <= _MOST_SIZES else 2 ** round(math.log2(size)) for size in sizes}


class Waits(NamedTuple):
    """In ns. `most` is the wait in a full queue."""

    mean: Floats
    variance: Floats
    most: Floats

    def plus(self, other: "Waits") -> "Waits":
        """As `HiddenWait.plus`: a deep buffer that stays empty does not lengthen another queue's tail."""
        own, others = (
            np.minimum(one.most, one.mean + WAIT_REACH * np.sqrt(one.variance)) for one in (self, other)
        )
        most = np.where(self.variance > other.variance, self.most + others, own + other.most)
        return Waits(self.mean + other.mean, self.variance + other.variance, most)


class Rates:
    """`demands` is what enters at each stop. By server, `offered` is what it is given, `loads` is that over
    its capacity, and `admitted` is the share that finds room in its queue.

    With `drops_excess`, a queue that overflows drops from all its traffic in proportion, so the servers
    behind it are offered less. Without it, a load tells how large the server would have to be. `background`
    is each server's load from other traffic. A queue that would lose fewer than `least_loss` packets a second
    to chance loses none to it.

    On a link that is overloaded, a class's capacity is its share of the link, which is in `shares`.
    """

    def __init__(
        self,
        servers: Servers,
        splits: Splits,
        demands: Volume,
        drops_excess: bool = True,
        background: Floats | float = 0.0,
        least_loss: float = 0.0,
    ) -> None:
        self.servers, self.splits, self.demands = servers, splits, demands
        self._background, self._least_loss, self.has_rough_loss = background, least_loss, False
        self._arc_count = len(servers.losses)
        self._passes_on = ~splits.is_destination[splits.reached]
        self._next_nodes = self._arc_count + splits.nodes[splits.reached]
        is_stub = np.isin(splits.nodes[splits.reached], servers.arcs.stubs)
        self._crosses = (1 - servers.losses[splits.arcs]) * ~(is_stub & self._passes_on)
        self.admitted = np.ones(len(servers.queue_packets))
        for round_ in range(_MOST_ROUNDS):
            self._offer()
            admitted = self._room() if drops_excess else self.admitted
            is_settled = np.abs(admitted - self.admitted).max() < _CLOSE_ENOUGH
            # Links that feed each other in a ring would swing for ever without damping.
            is_damped = round_ >= _UNDAMPED_ROUNDS and not is_settled
            self.admitted = np.sqrt(admitted * self.admitted) if is_damped else admitted
            if is_settled:
                break
        self.admitted[self.shares <= STARVED] = 0

    @cached_property
    def delivered(self) -> Floats:
        """By stop, the share of what enters there that arrives."""
        return self._summed_back(self.splits.is_destination.astype(np.float64), self.servers.max_hops + 1)

    @cached_property
    def lost(self) -> Floats:
        """The rest, with none of the rounding that would make a loss of nothing."""
        lost = 1 - self.delivered
        return np.where(lost > 1e-13, lost, 0)

    @cached_property
    def waits(self) -> Waits:
        """By server, once its queue has settled. That of an overloaded queue with no limit is infinite."""
        found = np.zeros((3, len(self.loads)))
        times, is_of_class = self._service_times, self.servers.is_of_class
        if (busy := np.flatnonzero((times > 0) & ~is_of_class)).size:
            found[:, busy] = np.array([offer.in_one_queue() for offer in self._offers(busy)]).T
        most = self.places * np.where(self.places < self.servers.queue_packets, 1, self._largest)
        waits = Waits(found[1] * times, found[2] * times**2, np.where(times > 0, most, 0) * times)
        for arc, queue in self._class_queues(is_of_class):
            waits.mean[arc], waits.variance[arc], waits.most[arc] = queue[1:]
        return waits

    def together(self, by_server: Floats) -> Floats:
        """With what the copies of an arc have moved to the arc itself."""
        return np.bincount(self.servers.real, by_server, len(by_server)).astype(np.float64)

    @property
    def longest_services(self) -> Floats:
        """By server, the ns that it takes over its largest packet."""
        times: Floats = self._service_times * self._largest
        return times

    def along_hops(self, by_server: Floats) -> Floats:
        """For each next hop, its arc's value plus that of the node which then has to serve the packet."""
        return by_server[self.splits.arcs] + np.where(self._passes_on, by_server[self._next_nodes], 0)

    def mean_ahead(self, by_hop: Floats) -> Floats:
        """By stop, the mean sum of these values over the hops of a packet that arrives. NaN if none does."""
        splits, delivered = self.splits, self.delivered
        arriving = splits.shares * self._survival() * delivered[splits.reached]
        first = np.bincount(splits.owners, arriving * np.where(arriving > 0, by_hop, 0), len(delivered))
        sums = self._summed_back(first.astype(np.float64), self.servers.max_hops)
        means: Floats = np.divide(sums, delivered, out=np.full(len(sums), np.nan), where=delivered > 0)
        return means

    def most_behind(self, by_server: Floats) -> Floats:
        """By arc, the greatest `mean_ahead` of these values, where the traffic that it passes on arrives."""
        ahead = np.nan_to_num(self.mean_ahead(by_server[self.splits.arcs]))[self.splits.reached]
        most = np.zeros(len(by_server))
        np.maximum.at(most, self.splits.arcs, ahead * (self._arriving.packets > 0))
        return most

    def _survival(self) -> Floats:
        served = np.where(self._passes_on, self.admitted[self._next_nodes], 1)
        return self.admitted[self.splits.arcs] * self._crosses * served

    def _summed_back(self, start: Floats, most: int) -> Floats:
        step = self.splits.steps(self.splits.shares * self._survival())
        return sum(hop_by_hop(step, start, most), np.zeros(len(start)))

    def _offer(self) -> None:
        splits, servers, count = self.splits, self.servers, len(self.admitted)
        step, entering = splits.steps(splits.shares * self._survival()).T, np.array(self.demands.columns()).T
        at_stops = sum(hop_by_hop(step, entering, servers.max_hops), np.zeros(entering.shape))
        leaving = at_stops[splits.owners].T * splits.shares
        self._arriving = self.demands.with_columns(
            leaving * (self.admitted[splits.arcs] * self._crosses * self._passes_on)
        )
        self.offered = self.demands.with_columns(
            np.bincount(splits.arcs, on_arcs, count) + np.bincount(self._next_nodes, on_nodes, count) + 0.0
            for on_arcs, on_nodes in zip(leaving, self._arriving.columns(), strict=True)
        )
        packets, size = self.offered.packets, self.offered.bytes
        arcs, nodes = slice(self._arc_count), slice(self._arc_count, None)
        bits = 8 * size[arcs] * servers.is_up
        own = np.concatenate([bits / servers.arcs.bandwidths, packets[nodes] / servers.service_rates])
        self._own, self._service_times = own, SECOND * own / packets.clip(min=1e-300)
        self.link_loads: Floats = self.together(own) + self._background
        self._share_out()
        sizes = np.divide(size, packets, out=np.ones(count), where=packets > 0)
        self.places = np.minimum(servers.queue_packets, servers.queue_bytes / sizes)
        # How many times the mean the largest packet takes. A node takes as long over any.
        self._largest = np.ones(count)
        for kind, of_kind in self.offered.by_size.items():
            self._largest[arcs] = np.maximum(self._largest, (of_kind > 0) * kind / sizes)[arcs]

    def _share_out(self) -> None:
        self.loads: Floats = self.link_loads[self.servers.real]
        self.shares = np.ones(len(self.loads))
        for arc in np.flatnonzero(self.servers.is_of_class & (self.link_loads > FULL)).tolist():
            copies, quanta = self.servers.class_arcs[arc], self.servers.rules[arc].quanta
            wanted, capacity = self._own[copies].tolist(), self._left_for_classes(arc)
            for place, copy in enumerate(copies):
                self.shares[copy] = max(if_greedy(capacity, wanted, quanta, place)[place], STARVED)
            self.loads[copies] = wanted / self.shares[copies]

    def _left_for_classes(self, arc: int) -> float:
        return max(1 - float(np.broadcast_to(self._background, len(self._own))[arc]), STARVED)

    def _room(self) -> Floats:
        by_chance = np.zeros(len(self.loads))
        # A large packet on one link can send a train of small ones into any queue behind it.
        places = self.places * min(self.offered.by_size, default=1) / max(self.offered.by_size, default=1)
        is_short = may_overflow(self.loads, places) & may_run_dry(self.loads, self.places / self._largest)
        if (short := np.flatnonzero(is_short & (self._service_times > 0) & ~self.servers.is_of_class)).size:
            by_chance[short] = [offer.in_one_queue().loss for offer in self._offers(short)]
        for arc, queue in self._class_queues(may_overflow(self.link_loads[self.servers.real], places)):
            by_chance[arc] = queue.loss
        self.has_rough_loss = bool((by_chance[self.servers.is_of_class] > TELLING_LOSS).any())
        by_chance[by_chance * self.offered.packets < self._least_loss] = 0
        return (1 - by_chance) / np.where(self.loads > FULL, self.loads, 1)

    def _class_queues(self, is_wanted: NDArray[np.bool_]) -> Iterator[tuple[int, ClassQueueing]]:
        """Of every class on a link that has one of these servers."""
        servers = self.servers
        if not servers.class_arcs:
            return
        is_busy = servers.is_of_class & (self._service_times > 0)
        links = np.unique(servers.real[is_busy & is_wanted])
        busy = np.flatnonzero(is_busy & np.isin(servers.real, links))
        offers = dict(zip(busy.tolist(), self._offers(busy) if busy.size else [], strict=True))
        for arc in links.tolist():
            copies, byte_time = servers.class_arcs[arc], 8 * SECOND / float(servers.arcs.bandwidths[arc])
            found = class_queues(
                list(map(offers.get, copies)),
                servers.rules[arc].quanta,
                byte_time,
                self._left_for_classes(arc),
            )
            yield from zip(copies, found, strict=True)

    def _offers(self, chosen: Indexes) -> list[Offer]:
        turns, (peaks, bunching) = self._turns(self._arriving.random_bytes, self.splits.arcs), self._leaving()
        loads, offers = np.where(self.servers.is_of_class, self._own, self.loads), []
        for server in chosen.tolist():
            time, places = self._service_times[server], float(self.places[server])
            load_a_byte = time / SECOND * self.offered.packets[server] / self.offered.bytes[server]
            mix, row = _mix(self.offered, server), slice(turns.indptr[server], turns.indptr[server + 1])
            passing, ways = turns.data[row] * load_a_byte, turns.indices[row]
            # A node is busiest when the smallest packets come.
            fastest = load_a_byte / (1 if server < self._arc_count else mix[0][0])
            by_way = np.array([passing, peaks[ways] / 8 * fastest, bunching[ways] / time])
            feeds = dict(zip(ways.tolist(), map(Feed, *by_way.tolist()), strict=True))
            own = self.offered.random_bytes[server] * load_a_byte - passing.sum()
            feeds |= {ORIGIN: Feed(float(own))} if own > 1e-9 * loads[server] else {}
            sizes = mix if server < self._arc_count else ONE_SIZE
            counts_packets = places == self.servers.queue_packets[server]
            offers.append(Offer(float(loads[server]), float(time), places, feeds, sizes, counts_packets))
        return offers

    def _leaving(self) -> tuple[Floats, Floats]:
        """By arc: the most bit/s that can leave it for long, and the most bunching so far, in ns."""
        arcs, splits, real = slice(self._arc_count), self.splits, self.servers.real[self.splits.arcs]
        peaks, turns = self.servers.arcs.bandwidths, self._turns(self._arriving.bytes, real)
        fed = np.arange(self._arc_count).repeat(np.diff(turns.indptr[: self._arc_count + 1]))
        feeding = turns.indices[: len(fed)]
        is_entered = np.bincount(real, self.demands.bytes[splits.owners] > 0, self._arc_count) > 0
        offered = self.offered.with_columns(map(self.together, self.offered.columns()))
        is_mixed = ((self._largest > 1 + 1e-9) | self.servers.is_of_class) & (offered.packets > 0)
        mixed = np.flatnonzero(is_mixed[arcs])
        times = SECOND * self.together(self._own)[mixed] / offered.packets[mixed]
        bunching = np.zeros(self._arc_count)
        bunching[mixed] = [bunching_of(_mix(offered, arc)) for arc in mixed.tolist()] * times
        for _ in range(_FEEDS_BACK):
            peaks = np.where(
                is_entered, peaks, np.minimum(peaks, np.bincount(fed, peaks[feeding], len(peaks)))
            )
            np.maximum.at(bunching, fed, bunching[feeding])
        return peaks, bunching

    def _turns(self, by_hop: Floats, exits: Indexes) -> "csr_array[np.float64]":
        """How much of what arrives by each next hop each server gets from each real arc."""
        splits, count, real = self.splits, len(self.loads), self.servers.real[self.splits.arcs]
        stops, served = len(splits.nodes), by_hop * self.admitted[self._next_nodes]
        # After the stops, each server has one more that leads to it alone, for what the nodes get.
        own, size = np.arange(count), stops + count
        places = np.append(splits.reached, stops + self._next_nodes)
        arriving = _by_rows(np.append(served, by_hop), places, np.tile(real, 2), size, self._arc_count)
        shares, owners = np.append(splits.shares, np.ones(count)), np.append(splits.owners, stops + own)
        turns: csr_array[np.float64] = _by_rows(shares, np.append(exits, own), owners, count, size) @ arriving
        return turns


def _by_rows(
    values: Floats, rows: Indexes, columns: Indexes, height: int, width: int
) -> "csr_array[np.float64]":
    """A cell may be listed twice. On a small network, scipy's own conversion would take most of the time."""
    order, starts = rows.argsort(kind="stable"), np.append(0, np.bincount(rows, minlength=height).cumsum())
    return csr_array((values[order], columns[order], starts), shape=(height, width))


def _mix(volume: Volume, server: int) -> Sizes:
    return size_mix({kind: one[server] for kind, one in volume.by_size.items()})
