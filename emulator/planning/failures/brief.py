"""A case's main figures, about twenty times sooner than all of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from emulator.planning.arcs import FULL, Floats
from emulator.planning.failures.analysis import FailureAnalysis, in_ms
from emulator.planning.failures.congestion import most_lost_by_chance
from emulator.planning.failures.failure import Failure
from emulator.planning.failures.history import NetworkState
from emulator.planning.failures.sweep import Rerouting, Sweep
from emulator.planning.failures.under_failure import hashing_slack, pairs_without
from emulator.planning.situation import Mask, Situation

# In a shorter queue, the packets that are lost by chance may matter.
ROOMY_QUEUE = 30


class BriefCase(NamedTuple):
    """Its loss may be up to `by_chance` too low, as it leaves out what queues drop by chance."""

    figures: dict[str, Any]
    levels: Floats
    by_chance: float
    hashing_slack: float | None


class _OfState(NamedTuple):
    loss: float
    unrouted_bps: float
    dead_node_bps: float
    pairs_cut: int
    mean_delay: float
    longest_delay: float


def can_be_brief(situation: Situation) -> bool:
    """Whether it loses packets only for want of a path or of bandwidth, or to a link's `loss`."""
    servers = situation.servers
    is_plain = not (
        servers.rules or situation.has_service_rates or servers.max_hops < servers.arcs.node_count
    )
    return is_plain and situation.queue_places[: len(situation.metrics)].min() >= ROOMY_QUEUE


class BriefCases:
    def __init__(self, analysis: FailureAnalysis) -> None:
        self._analysis, self._sweep = analysis, Sweep(analysis.timeline)
        self._count, self._arcs = analysis.arcs.node_count, len(analysis.arcs.tails)
        self._places = np.min([one.queue_places for one in analysis.situations], axis=0)[: self._arcs]
        self._conversations = analysis.conversations.reshape(self._count, -1).T
        self._has_few = self._conversations.any()
        # Two paths all but never have the same sum of these.
        self._marks = np.random.default_rng(0).random(self._arcs + self._count)

    def of(self, failures: Sequence[Failure]) -> BriefCase:
        analysis, sweep, down = self._analysis, self._sweep, self._sweep.down(failures)
        by_state = [state.fail(down)[:, : self._arcs] for state in sweep.states]
        failed = [node for failure in failures for node in failure.nodes]
        states = list(zip(sweep.history.states, sweep.states, by_state, strict=True))
        worst = _OfState(*map(max, zip(*(self._of_state(*one, failed) for one in states), strict=True)))
        levels = np.vstack(by_state).max(axis=0)
        level = float(levels.max())
        is_fullest = (levels >= level * (1 - 1e-9)) & analysis.has_bandwidth
        arc = int((is_fullest.astype(int) + (is_fullest & ~down)).argmax())
        at = min(
            state.starts[matrix]
            for state, _, own in states
            for matrix in np.flatnonzero(own[:, arc] >= level * (1 - 1e-9))[:1]
        )
        figures = {
            "utilisation": {"max": level, **analysis.direction(arc)},
            **analysis.moment(at, ""),
            "overloaded": int(np.count_nonzero(levels > analysis.limit * FULL)),
            "loss": worst.loss,
            "unrouted_bps": worst.unrouted_bps,
            "dead_node_bps": worst.dead_node_bps,
            "pairs_cut": worst.pairs_cut,
            "delay_ms": {"mean": in_ms(worst.mean_delay), "max": in_ms(worst.longest_delay)},
        }
        by_chance = most_lost_by_chance(levels, self._places).sum()
        slacks = [one for one in map(self._slack, sweep.states if self._has_few else ()) if one is not None]
        return BriefCase(figures, levels, float(by_chance), max(slacks, default=None))

    def _of_state(
        self, state: NetworkState, routes: Rerouting, levels: Floats, failed: list[int]
    ) -> _OfState:
        def by_matrix(table: Floats, each: Floats | Mask) -> Floats:
            sums: Floats = np.einsum("mts,ts->m", table, each.astype(np.float64, copy=False))
            return sums

        has_path, is_live = (
            np.isfinite(routes.now.distances),
            pairs_without([*state.dead_nodes, *failed], self._count),
        )
        is_cut, packets = is_live & ~has_path, routes.packets
        routed = by_matrix(packets, has_path)
        unrouted = by_matrix(packets, pairs_without(failed, self._count) & ~has_path)
        offered = np.maximum(routed + unrouted, 1e-300)
        means, most = routes.ahead(np.append(routes.arcs.delays, np.zeros(self._count)))
        # Traffic past several full links counts at each, so these are upper bounds.
        first_counted = len(routes.weights) - len(packets)
        dropped = 1 - 1 / np.where(levels > FULL, levels, 1) + state.situation.servers.losses
        bounds = (unrouted + (routes.now.loads[first_counted:, : self._arcs] * dropped).sum(axis=1)) / offered
        loss = float((unrouted / offered).max())
        for matrix in np.argsort(-bounds).tolist():
            if bounds[matrix] <= loss:
                break
            lost = routes.now.lost(routes.arcs.bandwidths.data, matrix, first_counted + matrix)
            loss = max(loss, min(float((unrouted[matrix] + lost) / offered[matrix]), 1.0))
        return _OfState(
            loss,
            float(by_matrix(routes.bits, is_cut).max()),
            float(by_matrix(routes.bits, ~is_live).max()),
            int(np.count_nonzero(is_cut & state.ever_reached.reshape(self._count, -1).T)),
            float((by_matrix(packets, means) / np.maximum(routed, 1e-300)).max()),
            float((most * (routes.peaks > 0)).max()),
        )

    def _slack(self, routes: Rerouting) -> float | None:
        means, most = routes.ahead(self._marks)
        tied = (means < most * (1 - 1e-12)) & (routes.peaks > 0) & (self._conversations > 0)
        return hashing_slack(routes.situation, routes.peaks[tied], self._conversations[tied])
