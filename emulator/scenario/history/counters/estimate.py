"""A series of matrices, estimated from counters, with what a ceiling needs and how well it fits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, tzinfo

import numpy as np
from scipy.sparse import csc_array

from emulator.errors import Caveat, InputError
from emulator.formats.history.counters.poll_rates import are_staggered, poll_times
from emulator.formats.history.counters.polls import PolledPorts
from emulator.formats.history.outages.log import OutageLog
from emulator.formats.tables.times import Times
from emulator.formats.text import counted
from emulator.network import progress
from emulator.network.limits import MAX_COUNTED_NODES, MAX_RECORDS, check_count
from emulator.network.units import SECOND
from emulator.planning.arcs import Floats, Indexes
from emulator.planning.estimation.ceiling import CountedLoads
from emulator.planning.estimation.shares import edge_shares
from emulator.planning.estimation.tomogravity import estimate_demands
from emulator.planning.situation import Mask
from emulator.scenario.history.counters.joined import PollJoiner
from emulator.scenario.history.counters.loads import edge_loads, link_loads
from emulator.scenario.history.counters.overloads import FULL_WHEN_COUNTED, Overloads
from emulator.scenario.history.counters.routings import PastNetwork, PastRouting, nearest_settled
from emulator.scenario.history.outages import outage_events
from emulator.scenario.history.spec import RunClock, Span
from emulator.scenario.history.traffic import RecordedNames
from emulator.scenario.notes import Notes, PastTheEnd
from emulator.scenario.traffic.estimated import CounterEstimate, CounterFit
from emulator.scenario.traffic.pairs import Series
from emulator.scenario.traffic.spec import Counters

# Of the busiest link's traffic. Less than this may be the routers' own.
_NEGLIGIBLE = 0.01


def span_of_polls(polled: PolledPorts) -> Span | None:
    times = poll_times(polled.polls)
    return Span(int(times[0]), int(times[-1]), bool(polled.dated), "matrices") if len(times) > 1 else None


class Estimator:
    def __init__(
        self,
        polled: PolledPorts,
        logs: Sequence[OutageLog],
        names: RecordedNames,
        entry: Counters,
        zone: tzinfo | None,
        notes: Notes,
    ) -> None:
        network, self._tolerance, self._notes = names.network, entry.tolerance, notes
        if network.topology.moving_links:
            raise InputError("demands can be estimated from the counters of fixed links only")
        check_count(len(network.topology.nodes), MAX_COUNTED_NODES, "nodes to estimate the demands of")
        notes.add(*polled.notes)
        self._network, joined = network, PollJoiner(polled.polls, names, notes).joined()
        polls = [one for ends in joined.on_arcs.values() for ports in ends for one in ports]
        times = poll_times(polls)
        self._are_staggered = are_staggered(polls, times)
        self._times, self._zone = Times(times, bool(polled.dated)), zone
        first, length = int(times[0]), int(times[-1] - times[0])
        clock = RunClock(length, origin=first, offset=first)
        same_clock = [log for log in logs if length and log.dated == polled.dated]
        outages = [event for log in same_clock for event in outage_events(log, names, clock, Notes())]
        self._past = PastNetwork(network, outages, times - first if length else np.array([0, SECOND]))
        self._arcs = self._past.arcs
        self._loads = link_loads(joined, times, self._arcs, entry)
        self._is_counted = ~np.isnan(self._loads.mean[:, 0])
        if not np.nansum(self._loads.mean):
            raise InputError("the links' counters show no traffic; each needs two polls between resets")
        if entry.all_edge_ports:
            joined.at_edges |= {(node, way): [] for node in joined.without_edges for way in ("in", "out")}
        mean, self._steady_gaps = self._loads.mean, entry.steady_gaps
        self._is_past_bandwidth = mean > (1 + entry.tolerance) * self._arcs.bandwidths[:, None]
        self._is_full = (mean >= FULL_WHEN_COUNTED * self._past.least_bandwidths) & ~self._is_past_bandwidth
        self._edges, most = edge_loads(joined, times, self._arcs, mean, self._is_full, entry)
        # A link that loses packets lets less leave than its pairs send.
        is_bound = entry.all_edge_ports and not any(link.loss for link in network.links)
        self._most_at_edges = most if is_bound else np.full_like(most, np.nan)

    def series(self, clock: RunClock) -> Series:
        starts, intervals = self._in_the_run(clock)
        count = self._arcs.node_count
        advice = "export fewer polls, or choose some with `history.start` and `duration`"
        check_count(len(intervals) * count**2, MAX_RECORDS, "intervals times pairs of nodes", advice)
        demands, estimate = self._estimated(intervals)
        bits = _carried_on(demands[:, intervals]).round()
        if not bits.any():
            raise InputError("in the time of the run, the counters show no traffic that the routes explain")
        # A matrix with nothing in it still has its turn.
        is_listed = bits > 0
        is_listed[1] |= ~is_listed.any(axis=0)
        turns, pairs = np.nonzero(is_listed.T)
        times = starts[intervals]
        times[0] = 0 if times[0] <= clock.lead else times[0]
        columns = times[turns], pairs // count, pairs % count, bits[pairs, turns]
        return Series(*columns, estimate=estimate)

    def _estimated(self, intervals: Indexes) -> tuple[Floats, CounterEstimate]:
        """The demands are by pair and interval."""
        mean, every = self._loads.mean, np.arange(self._loads.mean.shape[1])
        routings = self._past.routings(self._silent(intervals), intervals)
        overloads = Overloads(self._past, mean, self._is_full, self._edges[: self._arcs.node_count])
        # Ports that are polled at different times each see a change of routes in other intervals.
        telling = nearest_settled(routings, len(every)) if self._are_staggered else every
        demands = overloads.offered(routings, self._counted_demands(routings)[:, telling])[:, telling]
        fitted, is_used = np.zeros(mean.shape), np.zeros(mean.shape, bool)
        sources = dict[int, tuple[CountedLoads, int]]()
        for routing in routings:
            its, found = routing.intervals, np.nan_to_num(demands[:, routing.intervals])
            fitted[:, its], is_used[:, its] = routing.shares @ found, routing.is_used[:, None]
            most = self._most(its, fitted[:, its]) * is_used[:, its]
            source = CountedLoads(csc_array(routing.shares), most, *self._edge_limits(routing, found, most))
            sources |= {interval: (source, column) for column, interval in enumerate(its.tolist())}
        is_full, in_gap = overloads.is_full & is_used, ~self._loads.is_polled & is_used
        fit = self._fit(fitted, routings, (is_full.sum(axis=0) == 0) & (telling == every))
        self._notes.add(*self._remarks(fit, is_used), *self._of_blind_spots(is_full, in_gap))
        may_be_full = in_gap & (self._loads.most >= self._arcs.bandwidths[:, None])
        is_silent = np.repeat((mean.reshape(len(mean) // 2, -1) == 0).all(axis=1), 2) & is_used.any(axis=1)
        blind = (self._labels(one) for one in (is_full, may_be_full, is_silent, self._are_disputed()))
        return demands, CounterEstimate([sources[one] for one in intervals.tolist()], fit, *blind)

    def _counted_demands(self, routings: list[PastRouting]) -> Floats:
        """As if no link had dropped any. NaN where a pair had no path."""
        demands, near = np.full((self._arcs.node_count**2, self._loads.mean.shape[1]), np.nan), None
        has_room = self._is_full.sum(axis=0) == 0
        plainest_first = sorted(routings, key=lambda one: (not has_room[one.intervals].any(), one.has_outage))
        for routing in progress.counted("estimating demands", plainest_first, len(routings)):
            its = routing.intervals
            loads = np.where(routing.is_used[:, None], self._loads.mean[:, its], np.nan)
            is_usual = has_room[its] | ~has_room[its].any()
            found = estimate_demands(routing.shares, loads, self._edges[:, its], is_usual, near)
            near = found[:, is_usual].mean(axis=1) if near is None else near
            demands[:, its] = np.where(routing.shares.sum(axis=0)[:, None] > 0, found, np.nan)
        return demands

    def _in_the_run(self, clock: RunClock) -> tuple[Indexes, Indexes]:
        """When each interval starts, and those that are needed."""
        if self._times.values.size < 2:
            return np.zeros(1, np.int64), np.zeros(1, np.int64)
        edges = clock.run_times(self._times)
        intervals = np.flatnonzero((edges[1:] > 0) & (edges[:-1] < clock.duration))
        if not intervals.size:
            raise InputError("no poll of the counters falls within the run")
        if outside := len(edges) - 1 - intervals.size:
            self._notes.add(
                PastTheEnd(f"intervals of the counters outside the run: {outside:,} of {len(edges) - 1:,}")
            )
        return edges[:-1].clip(0), intervals

    def _silent(self, intervals: Indexes) -> Mask:
        """A link that is up carries hellos at least, so one that falls silent both ways has gone down."""
        mean = self._loads.mean
        is_silent = np.repeat((mean[::2] == 0) & (mean[1::2] == 0), 2, axis=0) & self._past.is_routed[:, None]
        for arc, interval in np.argwhere(is_silent).tolist():
            is_silent[arc, interval] = not self._past.is_logged(arc, interval)
        always = is_silent.all(axis=1)
        advice = "; if they were down, say so under `outages`"
        for what, arcs in (
            ("links that count nothing, but are taken to be up", always),
            (
                "links that fall silent for a time, and are taken to be down for the estimate",
                is_silent[:, intervals].any(axis=1) & ~always,
            ),
        ):
            ids = list(dict.fromkeys(self._network.links[arc // 2].id for arc in np.flatnonzero(arcs)))
            self._notes.add(*(Caveat(note + advice) for note in counted(what, ids)))
        is_down: Mask = is_silent & ~always[:, None]
        return is_down

    def _most(self, intervals: Indexes, fitted: Floats) -> Floats:
        """Where the estimate misses a counter, the truth may be as far off on its other side."""
        mean, most = self._loads.mean[:, intervals], self._loads.most[:, intervals] / (1 - self._tolerance)
        is_limited = ~self._loads.is_polled[:, intervals] & (mean <= self._arcs.bandwidths[:, None])
        most = np.where(is_limited | np.isinf(most), most.clip(max=self._arcs.bandwidths[:, None]), most)
        least = np.where(np.isnan(mean), fitted, (fitted + abs(fitted - mean)) / (1 - self._tolerance))
        # With no bandwidth either there is no limit, and the ceiling says that it may be too low.
        return np.maximum(np.nan_to_num(most, posinf=0), least)

    def _edge_limits(
        self, routing: PastRouting, demands: Floats, on_arcs: Floats
    ) -> tuple[csc_array, Floats]:
        """The pairs that each edge counts, and the most that they sent. Its own traffic may be among that."""
        most = self._most_at_edges[:, routing.intervals]
        is_limit = ~np.isnan(most[:, 0]) & routing.is_steady
        at_edges = edge_shares(self._arcs.node_count)[is_limit]
        most = np.maximum(np.minimum(most[is_limit], on_arcs.sum(axis=0)), at_edges @ demands)
        return csc_array(at_edges), most / (1 - self._tolerance)

    def _fit(self, fitted: Floats, routings: list[PastRouting], is_clear: Mask) -> CounterFit:
        """Of the counters that were polled while the routes stood still, and no link was full."""
        every = np.concatenate([one.intervals for one in routings])
        is_plain = np.concatenate([is_clear[one.intervals] & one.is_steady for one in routings])
        its = every[is_plain] if is_plain.any() else every
        is_polled = self._loads.is_polled[:, its]
        mean, fitted = (np.where(is_polled, table[:, its], 0) for table in (self._loads.mean, fitted))
        misses = abs(fitted - mean).sum(axis=1)
        shares = misses / np.maximum(
            np.maximum(mean, fitted).sum(axis=1), _NEGLIGIBLE * mean.sum(axis=1).max() + 1
        )
        return CounterFit(
            intervals=every.size,
            counted_directions=int((self._is_counted & self._past.is_routed).sum()),
            directions=int(self._past.is_routed.sum()),
            routers_with_edges=int((~np.isnan(self._edges[:, 0])).reshape(2, -1).any(axis=0).sum()),
            misfit=float(misses.sum() / (mean.sum() or 1)),
            worst_misfit=float(shares.max()),
            worst_link=self._label(int(shares.argmax())),
            tolerance=self._tolerance,
        )

    def _remarks(self, fit: CounterFit, is_used: Mask) -> Iterator[str]:
        loads, tolerance = self._loads, self._tolerance
        matrices = "the demands are" if fit.intervals == 1 else f"{fit.intervals:,} matrices are"
        yield (
            f"{matrices} estimated from the counters of {fit.counted_directions:,} directions of links, "
            f"and of the edge ports of {fit.routers_with_edges:,} of {self._arcs.node_count:,} routers"
        )
        misses = f"the estimate misses the links' counters by {fit.misfit:.1%}"
        misses += f", and most on {fit.worst_link}, by {fit.worst_misfit:.1%}" * (fit.worst_misfit >= 0.0005)
        doubt = "; traffic may not have followed these metrics, or links were down or unevenly used"
        yield Caveat(misses + doubt) if fit.worst_misfit > tolerance else misses
        if mended := [f"{what}: {count:,}" for what, count in sorted(loads.mended.items()) if count]:
            yield f"in the links' counters, {'; '.join(mended)}"
        for what, arcs in (
            (
                "directions that nothing counts, and that the ceiling takes as full",
                self._past.is_routed & ~self._is_counted,
            ),
            (
                "directions whose two ends count different traffic, and may be wrongly joined",
                self._are_disputed(),
            ),
            ("links that counted more than their bandwidth", self._is_past_bandwidth & is_used),
        ):
            yield from counted(what, self._labels(arcs), Caveat)

    def _are_disputed(self) -> Mask:
        means = np.nan_to_num(self._loads.mean).mean(axis=1)
        is_busy: Mask = means > _NEGLIGIBLE * means.max()
        return is_busy & (self._loads.disagreement > 2 * self._tolerance)

    def _of_blind_spots(self, is_full: Mask, in_gap: Mask) -> Iterator[Caveat]:
        allowance = "The ceiling allows for the worst, unless the entry has `steady_gaps: true`"
        for what, are_so, outcome in (
            (
                "intervals in which a link was full",
                is_full,
                "What it dropped was not counted, and is estimated from other ports and from the time before",
            ),
            (
                "intervals for which neither end of a link has a poll",
                in_gap & self._is_counted[:, None],
                "Its rate comes from the polls around" + f". {allowance}" * (not self._steady_gaps),
            ),
        ):
            if (intervals := np.flatnonzero(are_so.any(axis=0))).size:
                arc = are_so.sum(axis=1).argmax()
                first = self._label(int(arc)) + self._from(int(are_so[arc].argmax()))
                yield Caveat(f"{what}: {intervals.size:,}, such as {first}. {outcome}")

    def _from(self, interval: int) -> str:
        times, seconds = self._times, int(self._times.values[interval]) / SECOND
        if times.values.size < 2:
            return ""
        moment = datetime.fromtimestamp(seconds, self._zone or UTC) if times.dated else None
        return f" from {moment:%Y-%m-%d %H:%M:%S %Z}" if moment else f" from {seconds:,g} s"

    def _labels(self, are_meant: Mask) -> list[str]:
        """The mask is by arc, and perhaps by interval too. Those that are meant most often come first."""
        return [self._label(arc) for arc, _ in Counter(are_meant.nonzero()[0].tolist()).most_common()]

    def _label(self, arc: int) -> str:
        name, link, arcs = self._network.node_name, self._network.links[arc // 2], self._arcs
        return f"{link.id} ({name(arcs.tails[arc])} > {name(arcs.heads[arc])})"


def _carried_on(demands: Floats) -> Floats:
    """A pair that is cut off goes on offering what it last did, or else what it next does."""
    for columns in (demands, demands[:, ::-1]):
        for turn in range(1, demands.shape[1]):
            columns[:, turn] = np.where(np.isnan(columns[:, turn]), columns[:, turn - 1], columns[:, turn])
    return np.nan_to_num(demands)
