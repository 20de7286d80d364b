"""What the model of rates says of the network as it is, and whether a trial bears that out."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emulator.engine.kernel.queue_kinds import held_by
from emulator.engine.kernel.queues import LinkQueue
from emulator.engine.kernel.sampled_queue import BUCKET_OBJECTS
from emulator.engine.measures.link_meter import Readings
from emulator.engine.measures.outcomes import Outcomes
from emulator.engine.network import Network
from emulator.engine.node.service_queue import ServiceQueue
from emulator.engine.phases.skipping.routing import Routing
from emulator.engine.phases.skipping.sending import Sending
from emulator.engine.phases.skipping.trial import Trial
from emulator.engine.phases.skipping.wandering import Wandering
from emulator.network.packet import DELIVERED, LINK_LOSS, NO_ROUTE, NODE_DOWN, Packet
from emulator.network.topology import Link
from emulator.network.units import MS, NEVER, SECOND
from emulator.planning.arcs import FULL, Floats, Indexes
from emulator.planning.journeys import Queues, Ways, in_packets, ways_of
from emulator.planning.rates import Rates, Volume, Waits
from emulator.planning.servers import Servers
from emulator.planning.sharing import STARVED
from emulator.scenario.faults.state import NOBODY

# What a trial may differ by, beyond so many standard deviations of chance.
_DEVIATIONS = 5
_LOAD_ERROR, _LOSS_ERROR, _PAIR_ERROR, _DELAY_ERROR = 0.01, 0.1, 0.02, 0.05
UNRESOLVED_LOSS = 1e-6
# A standard deviation of this share of the delay moves its p99 by about a tenth.
_SPREAD_ERROR = 0.025
_PAIR_LEEWAY, _ENOUGH_OBJECTS = 3, 30


class Prediction:
    def __init__(
        self, servers: Servers, routing: Routing, sending: Sending, network: Network, trial: Trial
    ) -> None:
        servers = servers.by_class
        stops = servers.stops_of(sending.classes[routing.rows], routing.stops, routing.splits)
        routing = routing._replace(splits=servers.for_classes(routing.splits), stops=stops)
        self._routing, self._sending, self._network, self._trial = routing, sending, network, trial
        arcs, real = len(servers.losses), slice(len(network.channel_list))
        parts: list[LinkQueue | ServiceQueue] = [
            network.channel_list[arc].queue for arc in servers.real[:arcs]
        ]
        parts += [node.service for node in network.nodes]
        self._object_times: Floats = np.array([part.object_time for part in parts])
        self._present_waits = np.array([part.wait(network.now) for part in parts], np.float64)
        sizes, packets = sending.sizes[routing.rows], sending.rates[routing.rows] * routing.shares
        volume = Volume.entering(
            routing.splits, routing.stops, packets, sizes, sending.is_random[routing.rows]
        )
        self._control = np.zeros(len(parts))
        self._control[real] = (
            8 * trial.control_rates / servers.arcs.bandwidths[real] * _is_up(servers, network)
        )
        self.rates = rates = Rates(servers, routing.splits, volume, background=self._control)
        self._is_overloaded = rates.loads > FULL
        self._is_starved = rates.shares <= STARVED
        self._present_waits[servers.is_of_class] = 0
        for arc, packet in _held_by_class(self.rates.servers, self._network):
            work = 8 * SECOND * packet.size * packet.weight / servers.arcs.bandwidths[arc]
            self._present_waits[arc] += 0 if self._is_starved[arc] else work / rates.shares[arc]
        self._leeway = _DEVIATIONS * (np.sqrt(rates.waits.variance) + self._object_times / rates.shares)
        # A link that is overloaded drops nothing until its queue is full.
        self._is_filling = self._is_overloaded & (rates.waits.mean - self._present_waits > self._leeway)
        self._is_filling[arcs:] = False

    @property
    def holds_for(self) -> int:
        """Until the first queue that is filling is full."""
        room, excess = (self.rates.waits.mean - self._present_waits), self.rates.loads - 1
        return int((room[self._is_filling] / excess[self._is_filling]).min(initial=np.inf).clip(max=NEVER))

    @property
    def filling_rate(self) -> float:
        """The most by which a packet's waits grow in each ns."""
        return float(self._growth(1).sum())

    @property
    def fills_ahead_of_overload(self) -> bool:
        return bool(self._regain_times[self._is_filling].any())

    @property
    def time_to_regain(self) -> int:
        """Until the queues are as they should be, if all were emptied and then lengthened."""
        if not self._regain_times.any():
            return 0
        return NEVER if self._is_filling.any() else int(min(self._regain_times.sum(), NEVER))

    @cached_property
    def _regain_times(self) -> Floats:
        """By arc. What lengthens its queue is no packets, so an overloaded one behind it runs down for as
        long, and takes this time to make that up.
        """
        rates, is_over = self.rates, self._is_overloaded
        is_deep = is_over & (rates.waits.mean > _DELAY_ERROR * self._trial.longest_delay)
        if not is_deep.any() or is_over.sum() < 2:
            return np.zeros(len(is_over))
        slowness = is_over / np.where(is_over, rates.loads - 1, 1)
        return np.where(is_deep, rates.waits.mean, 0) * rates.most_behind(slowness)

    @property
    def acting_link(self) -> Link | None:
        """One that is so full that its discipline may do what rates cannot tell."""
        rates = self.rates
        for arc, rule in rates.servers.rules.items():
            longest = rates.longest_services[arc] / MS
            if rule.may_act(rates.offered.packets[arc], rates.loads[arc], longest, rates.places[arc]):
                return self._network.channel_list[arc].link
        return None

    @property
    def overloads_a_class(self) -> bool:
        return bool(self._is_overloaded[self.rates.servers.is_of_class].any())

    @property
    def overstates_loss(self) -> bool:
        """Whether it loses well over what the trial did, even if chance could explain that."""
        trial = self._trial
        expected = self._by_pair(self._present.fate != DELIVERED) @ trial.ended
        return bool(expected > (1 + _LOSS_ERROR) * trial.lost.sum() + UNRESOLVED_LOSS * trial.ended.sum())

    def is_borne_out(self) -> bool:
        waits, trial = self.rates.waits, self._trial
        is_emptying = self._present_waits - waits.mean > self._leeway + self._spill / self.rates.shares
        # A queue with no limit never settles, and one that is emptying is left to do so.
        if np.isinf(waits.mean).any() or is_emptying.any():
            return False
        # A class's queue is filled only by playing.
        if self.acting_link or self._is_filling[self.rates.servers.is_of_class].any():
            return False
        loads = self.rates.link_loads[: len(trial.loads)]
        return loads_agree(loads, trial, self._network) and self._drops_agree() and self._delays_agree()

    def outcomes(
        self, counts: Indexes, start: int, length: int, blame: int, rng: np.random.Generator
    ) -> tuple[Outcomes, Floats]:
        """Of so many packets of each pair, which are sent in this time, and how each row's delay grows in it.

        `blame` is the latest incident.
        """
        sending, network = self._sending, self._network
        is_changing = self._is_filling | Wandering(self.rates, self._present_waits, length).is_unsettled
        ways = self._ways(self._queues_over(length)) if is_changing.any() else self._present
        ways, packets = in_packets(ways, counts, rng, network.noticeable_spread)
        rows, arcs, real = ways.demand, len(self.rates.servers.losses), self.rates.servers.real
        fates, blames = ways.fate.copy(), np.where(ways.fate == DELIVERED, NOBODY, blame)
        for server in np.unique(ways.server[np.isin(fates, (LINK_LOSS, NO_ROUTE))]).tolist():
            fate, fault = self._cause_at(server)
            is_its = (ways.server == server) & np.isin(ways.fate, (LINK_LOSS, NO_ROUTE))
            fates[is_its], blames[is_its] = fate, blame if fault is None else fault
        zeros = np.zeros(len(rows), np.int64)
        outcomes = Outcomes(
            flow=sending.flows[rows],
            number=zeros,
            source=sending.sources[rows],
            destination=sending.destinations[rows],
            size=sending.sizes[rows],
            weight=packets,
            sent_at=zeros + start,
            best_cost=self._best_costs()[rows],
            hops=ways.hops,
            cost=np.rint(ways.cost).astype(np.int64),
            fate=fates,
            ended_at=start + np.rint(ways.delay).astype(np.int64),
            blame=blames,
            place=np.where(ways.server < arcs, ~real[ways.server], ways.server - arcs),
            is_open_loop=zeros + 1,
            traffic_class=sending.classes[rows],
        )
        return outcomes, ways.growth

    def readings(self, length: int, without_control: int) -> Readings:
        """What the links carry in this time, for some of which the routers' own messages are not played."""
        arcs, rates = slice(len(self._network.channel_list)), self.rates
        sent, is_up = rates.admitted * length / SECOND, _is_up(rates.servers, self._network)
        busy_time = (rates.link_loads - self._control) * length + self._control * without_control
        packets, sizes = (rates.together(one * sent)[arcs] * is_up for one in rates.offered[:2])
        return Readings(packets, sizes, busy_time[arcs], messages=0 * sizes, message_bytes=0 * sizes)

    def lengthen_queues(self, length: int) -> None:
        """Those of links that are overloaded or unsettled, to what they are after this time."""
        wandering = Wandering(self.rates, self._present_waits, length)
        waits = np.where(wandering.is_unsettled, wandering.at_end, self.rates.waits.mean)
        waits = np.where(self._is_filling, self._present_waits + self._growth(length), waits)
        for channel in self._network.channel_list:
            if self._is_overloaded[channel.index] or wandering.is_unsettled[channel.index]:
                channel.queue.lengthen(round(waits[channel.index]), self._network.now)

    def age_starved(self, length: int) -> None:
        """Skipped time leaves other packets as old as they were, but these have really waited through it."""
        for arc, packet in _held_by_class(self.rates.servers, self._network):
            packet.sent_at -= length if self._is_starved[arc] else 0

    @property
    def _spill(self) -> Floats:
        """A sampled queue holds this much more than its buffer."""
        return BUCKET_OBJECTS * self._object_times

    def _growth(self, length: int) -> Floats:
        return np.where(self._is_filling, (self.rates.loads - 1) * length, 0)

    @cached_property
    def _present(self) -> Ways:
        return self._ways(self._queues_now)

    @cached_property
    def _queues_now(self) -> Queues:
        """Each is filling, or is taken as settled."""
        filling = self._is_filling
        waits = Waits(*(np.where(filling, 0, column) for column in self.rates.waits))
        admitted = np.where(filling, 1, self.rates.admitted)
        return Queues(admitted, self._present_waits * filling, self._growth(0), waits)

    def _queues_over(self, length: int) -> Queues:
        now, wandering = self._queues_now, Wandering(self.rates, self._present_waits, length)
        wanders = wandering.is_unsettled & ~self._is_filling
        return now._replace(
            growth=np.where(wanders, wandering.growth, self._growth(length)),
            waits=Waits(*(np.where(wanders, *both) for both in zip(wandering.waits, now.waits, strict=True))),
        )

    def _ways(self, queues: Queues) -> Ways:
        """By rows of `sending`."""
        routing = self._routing
        ways = ways_of(self.rates, queues, routing.stops, self._sending.sizes[routing.rows])
        return ways._replace(demand=routing.rows[ways.demand], share=ways.share * routing.shares[ways.demand])

    def _by_pair(self, amounts: Floats) -> Floats:
        ways = self._present
        return np.bincount(ways.demand, ways.share * amounts, len(self._sending)).astype(np.float64)

    def _drops_agree(self) -> bool:
        trial, ways = self._trial, self._present
        shares = self._by_pair(ways.fate != DELIVERED).clip(0, 1)
        errors = trial.lost - shares * trial.ended
        variances = shares * (1 - shares) * np.maximum(trial.squared_weights, trial.ended * trial.largest)
        # A sampled link's bucket may have been taking an overload in, or giving it up.
        unsettled = self._spill / trial.length * self._is_overloaded * self.rates.offered.packets
        in_buckets = 2 * float(unsettled.sum()) * trial.length / SECOND
        by_chance = _DEVIATIONS * np.sqrt(variances) + 2 * trial.largest * (shares > 0)
        if (abs(errors) > _PAIR_ERROR * trial.ended + by_chance + in_buckets).any():
            return False
        expected = float(shares @ trial.ended)
        lost, unresolved = float(trial.lost.sum()), UNRESOLVED_LOSS * float(trial.ended.sum())
        # A sampled queue's own figure for so small a loss is rougher than the model's.
        if max(lost, expected) < 2 * (trial.largest.max(initial=0) - 1):
            return min(lost, expected) >= max(lost, expected) / 3 - unresolved - 2 * math.sqrt(expected)
        # A queue drops several packets each time that it fills.
        at_once = 4 * max(lost / max(trial.drops, 1), 1) if expected > 0.01 else 0
        chance = _DEVIATIONS * np.sqrt(at_once * expected)
        return bool(abs(errors.sum()) <= _LOSS_ERROR * expected + chance + in_buckets + 0.01)

    def _delays_agree(self) -> bool:
        """In all, and for each pair that has had enough objects, as a router may treat pairs apart."""
        trial, ways = self._trial, self._present
        delays, delivered = ways.mean_delay, trial.ended - trial.lost
        arriving = self._by_pair(ways.fate == DELIVERED).clip(min=1e-300)

        def mean(amounts: Floats) -> Floats:
            means: Floats = self._by_pair(amounts * (ways.fate == DELIVERED)) / arriving
            return means

        means = mean(delays)
        errors, variances = trial.delays - means * delivered, mean((delays - means[ways.demand]) ** 2)
        spreads = np.sqrt(variances + mean(ways.wait_variance))
        variances *= trial.squared_weights
        # The packets that ended in the trial met shorter queues than there are now.
        grown = np.minimum(self._growth(trial.length + trial.longest_delay).sum(), means)
        allowed = (_DELAY_ERROR * means + mean(np.sqrt(ways.wait_variance)) + grown) * delivered
        is_off = abs(errors) > _PAIR_LEEWAY * allowed + _DEVIATIONS * np.sqrt(variances)
        # Constant flows wait for each other as their phases fall, of which rates know nothing.
        is_steady = (self._sending.is_random == 0) & (trial.largest == 1)
        is_off |= is_steady & (trial.delay_spreads > 2 * spreads + _SPREAD_ERROR * means + grown)
        if (is_off & (delivered >= _ENOUGH_OBJECTS * trial.largest)).any():
            return False
        return bool(abs(errors.sum()) <= allowed.sum() + _DEVIATIONS * np.sqrt(variances.sum()))

    def _cause_at(self, server: int) -> tuple[int, int | None]:
        """Of what the model loses on a link or for want of a route, with the fault that is to blame."""
        servers = self.rates.servers
        if server >= len(servers.losses):
            node = self._network.nodes[server - len(servers.losses)]
            return (NO_ROUTE, None) if node.running else (NODE_DOWN, node.blame_for_crash)
        channel = self._network.channel_list[servers.real[server]]
        if channel.up:
            return LINK_LOSS, channel.blame_for_loss
        return channel.down_reason, channel.blame_for_down

    def _best_costs(self) -> Indexes:
        sending, costs = self._sending, np.zeros(len(self._sending))
        for size in np.unique(sending.sizes).tolist():
            rows = np.flatnonzero(sending.sizes == size)
            destinations, columns = np.unique(sending.destinations[rows], return_inverse=True)
            table = np.array([self._network.best_routes(size).costs_to(one) for one in destinations.tolist()])
            costs[rows] = table[columns, sending.sources[rows]]
        return np.where(np.isfinite(costs), costs, 0).astype(np.int64)


def _is_up(servers: Servers, network: Network) -> NDArray[np.bool_]:
    return np.broadcast_to(servers.is_up, len(servers.losses))[: len(network.channel_list)]


def _held_by_class(servers: Servers, network: Network) -> Iterator[tuple[int, Packet]]:
    """Each with its class's arc."""
    for arc, copies in servers.class_arcs.items():
        yield from ((copies[one.traffic_class], one) for one in held_by(network.channel_list[arc]))


def loads_agree(loads: Floats, trial: Trial, network: Network) -> bool:
    """By channel."""
    grains = np.array([channel.queue.object_time for channel in network.channel_list]) / trial.length
    by_chance = _DEVIATIONS * (np.sqrt(np.maximum(loads, trial.loads) * grains) + grains)
    return bool((abs(loads - trial.loads) <= _LOAD_ERROR + by_chance).all())
