"""The routers' present splits: as they give them, or as a trial has measured them."""

from typing import NamedTuple

import numpy as np

from emulator.engine.network import Network
from emulator.engine.phases.skipping.sending import Sending
from emulator.engine.phases.skipping.trial import Trial
from emulator.engine.traffic.picking import PICKS
from emulator.network.packet import Packet
from emulator.planning.arcs import Arcs, Floats, Indexes
from emulator.planning.splits import Splits

# So many conversations of a pair split as the shares say, to within half a point.
_TOO_MANY_TO_TRACE = 200
_MOST_TRACED = 100_000


class Routing(NamedTuple):
    """For each pair, or each of its conversations: the row of `Sending`, its share of that, and its stop."""

    splits: Splits
    rows: Indexes
    shares: Floats
    stops: Indexes


def declared_routing(network: Network, arcs: Arcs, sending: Sending) -> Routing:
    destinations, columns = np.unique(sending.destinations, return_inverse=True)
    listed = destinations.tolist()
    hops = [hop for node in network.nodes for hop in node.routes.shares(listed, network.now)]
    places, channels, shares = np.array(hops).reshape(-1, 3).T
    splits = Splits.by_destination(
        arcs, destinations, channels.astype(np.int64), places.astype(np.int64), shares
    )
    stops = sending.sources * len(destinations) + columns
    return Routing(splits, np.arange(len(sending)), np.ones(len(sending)), stops)


def measured_routing(declared: Routing, arcs: Arcs, sending: Sending, trial: Trial) -> Routing:
    """Where the trial saw nothing, the routers' own word holds."""
    destinations, splits = np.unique(sending.destinations), declared.splits
    channels, columns, stops, sizes = _seen(arcs, destinations, trial)
    totals = np.bincount(stops, sizes, len(splits.nodes))
    is_sent, is_unseen = channels >= 0, totals[splits.owners] == 0
    measured = Splits.by_destination(
        arcs,
        destinations,
        np.append(channels[is_sent], splits.arcs[is_unseen]),
        np.append(columns[is_sent], splits.owners[is_unseen] % len(destinations)),
        np.append((sizes / totals[stops])[is_sent], splits.shares[is_unseen]),
    )
    return declared._replace(splits=measured)


def was_followed(declared: Routing, arcs: Arcs, sending: Sending, trial: Trial) -> bool:
    """Whether every packet of the trial left each node by an exit that has a share."""
    splits, count = declared.splits, len(arcs.tails)
    channels, _, stops, _ = _seen(arcs, np.unique(sending.destinations), trial)
    is_sent = channels >= 0
    is_known = np.isin((stops * count + channels)[is_sent], splits.owners * count + splits.arcs)
    return bool(is_known.all() and not np.isin(stops[~is_sent], splits.owners).any())


def _seen(arcs: Arcs, destinations: Indexes, trial: Trial) -> tuple[Indexes, Indexes, Indexes, Floats]:
    """Each channel, or ~node for no route, with a destination's place, the stop, and the bytes."""
    table = np.array([(*key, size) for key, size in trial.towards.items()], np.int64).reshape(-1, 3)
    channels, bound_for, sizes = table[np.isin(table[:, 1], destinations)].T
    columns = np.searchsorted(destinations, bound_for)
    nodes = np.where(channels >= 0, arcs.tails[channels.clip(min=0)], ~channels)
    return channels, columns, nodes * len(destinations) + columns, sizes.astype(np.float64)


def with_conversations_traced(routing: Routing, network: Network, sending: Sending) -> Routing:
    """A hash keeps a conversation on one path, so each of a few gets stops of its own along that."""
    splits = routing.splits
    is_split = np.zeros(len(splits.nodes), np.bool_)
    is_split[splits.owners[splits.shares < 1]] = True
    splits_ahead = splits.worst_ahead(is_split[splits.owners].astype(np.float64), np.maximum)
    is_traced = (splits_ahead[routing.stops] > 0) & (sending.conversations < _TOO_MANY_TO_TRACE)
    if not 0 < sending.conversations[is_traced].sum() <= _MOST_TRACED:
        return routing
    firsts = np.cumsum([0, *(len(source.pairs.rates) for source, _ in sending.entries)])
    conversations = _Conversations(splits, network)
    ends = np.array([sending.flows, sending.sources, sending.destinations]).T
    demands = [(row, 1.0, int(routing.stops[row])) for row in np.flatnonzero(~is_traced).tolist()]
    for (source, traffic), first, last in zip(sending.entries, firsts, firsts[1:], strict=False):
        count = traffic.conversations
        own = np.flatnonzero(is_traced[first:last]).repeat(count)
        hashes = source.conversations(own, (2 * (np.arange(len(own)) % count) + 1) * PICKS // (2 * count))
        for row, hashed in zip((first + own).tolist(), hashes.tolist(), strict=True):
            flow, start, end = ends[row].tolist()
            probe = Packet(flow, 0, start, end, traffic.size, network.now, 0, network.max_hops, hashed, 1)
            demands.append((row, 1 / count, conversations.trace(probe, int(routing.stops[row]))))
    rows, shares, stops = map(np.array, zip(*demands, strict=True))
    return Routing(conversations.extended(), rows, shares, stops)


class _Conversations:
    def __init__(self, splits: Splits, network: Network) -> None:
        self._splits, self._network = splits, network
        self._firsts = np.searchsorted(splits.owners, np.arange(len(splits.nodes) + 1)).tolist()
        self._arcs, self._reached = splits.arcs.tolist(), splits.reached.tolist()
        self._nodes = splits.nodes.tolist()
        # Each new stop has one next hop: the node, the arc and the stop that it leads to.
        self._added: list[tuple[int, int, int]] = []

    def trace(self, probe: Packet, stop: int) -> int:
        """Returns the conversation's first stop. Its last leads to a shared one, where the hash ends."""
        steps = []
        while probe.hops < probe.hop_limit:
            first, last, node = self._firsts[stop], self._firsts[stop + 1], self._nodes[stop]
            arcs = self._arcs[first:last]
            arc = self._network.nodes[node].routes.hashed_channel(probe) if len(arcs) > 1 else [*arcs, -1][0]
            if arc not in arcs:
                break
            steps.append((node, arc))
            stop, probe.hops = self._reached[first + arcs.index(arc)], probe.hops + 1
        for node, arc in reversed(steps):
            self._added.append((node, arc, stop))
            stop = len(self._nodes) + len(self._added) - 1
        return stop

    def extended(self) -> Splits:
        old, (nodes, arcs, reached) = self._splits, np.array(self._added, np.int64).reshape(-1, 3).T
        return Splits(
            np.append(old.nodes, nodes),
            np.append(old.is_destination, np.zeros(len(nodes), np.bool_)),
            np.append(old.owners, len(old.nodes) + np.arange(len(nodes))),
            np.append(old.arcs, arcs),
            np.append(old.reached, reached),
            np.append(old.shares, np.ones(len(nodes))),
        )
