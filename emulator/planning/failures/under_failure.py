"""One failure's figures, each the worst over every state of the network and every matrix."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from emulator.planning.arcs import Floats
from emulator.planning.failures.congestion import Congestion
from emulator.planning.failures.failure import Failure, arcs_down
from emulator.planning.failures.history import NetworkHistory, NetworkState
from emulator.planning.situation import Mask, Situation


class UnderFailure:
    """One state of the network, with some more arcs `down` and nodes `failed`."""

    def __init__(self, state: NetworkState, down: Mask, failed: tuple[int, ...], duration: int) -> None:
        self.state, self.traffic = state, state.situation.traffic
        self.metrics = np.where(down, np.inf, state.situation.metrics)
        loads = state.situation.loads(self.metrics)
        self._packets, self.levels, self.paths = loads
        self.dead_nodes, count = [*state.dead_nodes, *failed], state.situation.servers.arcs.node_count
        self.is_live, self._has_path = (
            pairs_without(self.dead_nodes, count).ravel(),
            np.isfinite(self.paths.distance),
        )
        is_wanted = self.is_live & (self.traffic.peaks > 0)
        self.is_routed, self.is_cut_off = is_wanted & self._has_path, is_wanted & ~self._has_path
        # No routing can save a failed node's own traffic, so that is left out, or every node would miss a
        # limit on loss. That of a node which the scenario itself crashes is lost, as it is in a run.
        is_sent = pairs_without(list(failed), count).ravel()
        self.congestion = Congestion(state.situation, self.metrics, loads, is_sent, duration)

    @property
    def pairs_cut(self) -> int:
        return int((self.is_live & ~self._has_path & self.state.ever_reached).sum())

    @cached_property
    def unrouted(self) -> Floats:
        """By matrix, in bit/s."""
        bits: Floats = self.traffic.bits[self.is_cut_off].sum(axis=0)
        return bits

    @property
    def dead_node_bps(self) -> float:
        return float(self.traffic.bits[~self.is_live].sum(axis=0).max())

    @property
    def longest_delay(self) -> float:
        return float(self.paths.longest_delay.max(where=self.is_routed, initial=0))

    @property
    def acting_arcs(self) -> list[int]:
        """Those that are so full that their discipline may do what rates cannot tell."""
        servers, places = self.state.situation.servers, self.state.situation.queue_places
        packet_ms = 8_000 * self.traffic.size_range[1] / servers.arcs.bandwidths
        return [
            arc
            for arc, rule in servers.rules.items()
            if rule.may_act(self._packets[arc], self.levels[arc], packet_ms[arc], places[arc])
        ]

    def hashing_slack(self, conversations: Floats) -> float | None:
        """How much fuller a link may be if demands are hashed onto their paths, and not split evenly.

        `conversations` is by pair, and 0 if it has many. None if no demand of few meets a tie.
        """
        tied = self.is_routed & (conversations > 0) & (self.paths.forks > 0)
        return hashing_slack(self.state.situation, self.traffic.peaks[tied], conversations[tied])


def hashing_slack(situation: Situation, bits: Floats, conversations: Floats) -> float | None:
    """Of the demands of few conversations that meet a tie."""
    if not bits.size:
        return None
    three_deviations = 1.5 * np.sqrt((bits**2 / conversations).sum())
    narrowest = situation.servers.arcs.bandwidths[np.isfinite(situation.metrics)].min(initial=np.inf)
    return float(min(bits.sum(), three_deviations) / narrowest)


def under_failures(history: NetworkHistory, failures: Sequence[Failure]) -> list[UnderFailure]:
    """Each state of the network, with all of these at once."""
    down = arcs_down(failures, history.states[0].situation.servers.arcs)
    failed = tuple(node for failure in failures for node in failure.nodes)
    return [UnderFailure(state, down, failed, history.duration) for state in history.states]


def pairs_without(nodes: list[int], count: int) -> Mask:
    """A square table, which is the same by source as by destination."""
    pairs = np.ones((count, count), bool)
    pairs[nodes] = pairs[:, nodes] = False
    return pairs


def fullest(parts: list[UnderFailure], is_counted: Mask) -> tuple[float, int, int]:
    """The highest level, its server and its first time. Of servers that all but tie, the first that is up."""
    level = max(float(part.levels[is_counted].max()) for part in parts)
    found = []
    for part in parts:
        is_fullest = (part.levels >= level * (1 - 1e-9)) & is_counted[:, None]
        servers = np.flatnonzero(is_fullest.any(axis=1))
        is_down = np.isin(servers, np.flatnonzero(np.isinf(part.metrics)))
        if servers.size:
            server = int(servers[is_down.argmin()])
            found.append((bool(is_down.all()), server, part.state.starts[is_fullest[server].argmax()]))
    return level, *min(found)[1:]
