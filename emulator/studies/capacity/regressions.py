"""What a change makes worse, failure by failure."""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from emulator.network.limits import check_count
from emulator.network.progress import counted
from emulator.planning.arcs import FULL, Floats, Indexes
from emulator.planning.estimation.shares import arc_shares
from emulator.planning.failures.analysis import in_ms
from emulator.planning.failures.failure import Outage, names_of
from emulator.planning.failures.under_failure import UnderFailure, under_failures
from emulator.studies.capacity.counterparts import NEW, Counterparts
from emulator.studies.capacity.judged_levels import JudgedLevels
from emulator.studies.capacity.pairs import MOST_IN_FULL
from emulator.studies.capacity.study import CapacityStudy

# By kind, how much more is worse. Any change of load moves the waits in queues a little.
_WORSE = {"cut_off": 1 + 1e-6, "drained": 1 + 1e-6, "loss": 1.01, "overload": 1 + 1e-6, "sla": 1.01}
# A longer path over links that all lose a trace of their packets is no harm.
_SLIGHT_LOSS = 1e-4
MOST_LISTED = 200_000


class _Harms(NamedTuple):
    """Levels are by server, and the others by pair. A delay is 0 unless a path is past its SLA.

    `lost` is the share of a demand that lossy links take.
    """

    levels: Floats
    as_routed: Floats
    cut_off: Floats
    lost: Floats
    late: Floats


class BeforeAndAfter:
    def __init__(self, before: CapacityStudy, after: CapacityStudy, limit: float) -> None:
        self._before, self._after, self._limit = JudgedLevels(before), JudgedLevels(after), limit
        known, arcs, count = Counterparts(before.plan, after.plan), before.arcs, before.arcs.node_count
        self._counterpart, is_new = known.outages(before.failures), known.nodes == NEW
        self._servers = np.append(known.arcs, np.where(is_new, NEW, len(arcs.tails) + known.nodes))
        self._pairs = np.where(
            is_new[:, None] | is_new, NEW, known.nodes[:, None] * count + known.nodes
        ).ravel()
        self._counts = Counter[str]()
        # Such limits drop packets that no link's level shows.
        self._has_less_room = after.plan.max_hops < before.plan.max_hops or bool(
            (_queue_places(after) < _taken(_queue_places(before), self._servers)).any()
        )

    def findings(self, outages: list[Outage]) -> dict[str, Any]:
        """`regressions`, the worst first, and how many harms are no worse under `against`."""
        studies = self._before.study, self._after.study
        if self._has_less_room or any(
            one.ceilings or one.plan.slas or one.has_lossy_links for one in studies
        ):
            check_count(len(outages), MOST_IN_FULL, "failures to compare by their SLAs, losses or ceilings")
        found = [one for outage in counted("comparisons", outages, len(outages)) for one in self._of(outage)]
        found += self._left_on_drained()
        found.sort(key=lambda one: (list(_WORSE).index(one["kind"]), -round(one["after"] or np.inf, 9)))
        counts = {"worse": len(found), **{key: self._counts[key] for key in ("no_worse", "mended")}}
        return {"regressions": found[:MOST_LISTED], "against": counts}

    def _of(self, outage: Outage) -> Iterator[dict[str, Any]]:
        now = self._harms(self._after, outage)
        was, mended = self._harms(self._before, self._counterpart(outage)), self._counts["mended"]
        found = [*self._overloads(outage, was, now), *self._demands_harmed(outage, was, now)]
        if self._has_less_room and not found:
            found += self._more_dropped(outage)
        yield from found
        # A link is not mended by losing its traffic.
        if any(one["kind"] in ("cut_off", "loss") for one in found):
            self._counts["mended"] = mended

    def _left_on_drained(self) -> Iterator[dict[str, Any]]:
        """After a further failure, a drained link is a last resort, and rightly used."""
        study = self._after.study
        for (kind, name), after in study.on_drained.items():
            before = self._before.study.on_drained.get((kind, name), 0.0)
            if after <= before * _WORSE["drained"]:
                self._counts["no_worse"] += 1
                continue
            link = next((one for one in study.links if kind == "link" and one.id == name), None)
            source, target = study.topology.end_names(link) if link else (name, name)
            where = {"link": name if link else None, "from": source, "to": target}
            yield {
                "kind": "drained",
                **names_of(()),
                **where,
                "before": before,
                "after": after,
                "demands": None,
            }

    def _more_dropped(self, outage: Outage) -> Iterator[dict[str, Any]]:
        before, after = (
            max(part.congestion.loss(0) for part in under_failures(judged.study.timeline, failures))
            for judged, failures in ((self._before, self._counterpart(outage)), (self._after, outage))
        )
        if after > max(before * _WORSE["loss"], _SLIGHT_LOSS):
            of_all = dict.fromkeys(("link", "from", "to", "demands"))
            yield {"kind": "loss", **names_of(outage), **of_all, "before": before, "after": after}

    def _overloads(self, outage: Outage, was: _Harms, now: _Harms) -> Iterator[dict[str, Any]]:
        study = self._after.study
        levels, arcs = _taken(was.levels, self._servers), len(study.arcs.tails)
        is_over, was_over = (one > self._limit * FULL for one in (now.levels, levels))
        # A link can gain traffic under a ceiling that stays as it was.
        has_gained = is_over & (now.as_routed > _taken(was.as_routed, self._servers) * _WORSE["overload"])
        for server in self._worse(
            "overload", levels * (was_over & ~has_gained), now.levels * is_over
        ).tolist():
            name = study.topology.nodes[max(server - arcs, 0)].name
            where = study.direction(server) if server < arcs else {"link": None, "from": name, "to": name}
            # Under the limit, a ceiling has not been worked out.
            is_known = self._servers[server] != NEW and (was_over[server] or not self._before.study.ceilings)
            figures = {
                "before": float(levels[server]) if is_known else None,
                "after": float(now.levels[server]),
            }
            yield {"kind": "overload", **names_of(outage), **where, **figures, "demands": None}

    def _demands_harmed(self, outage: Outage, was: _Harms, now: _Harms) -> Iterator[dict[str, Any]]:
        study = self._after.study
        figures: dict[str, float | None]
        cut_off, lost, late = (_taken(one, self._pairs) for one in (was.cut_off, was.lost, was.late))
        if (pairs := self._worse("cut_off", cut_off, now.cut_off, as_one=True)).size:
            figures = {"before": float(cut_off[pairs].sum()), "after": float(now.cut_off[pairs].sum())}
            yield self._of_demands("cut_off", outage, pairs, now.cut_off[pairs].argmax(), figures)
        # A demand that is cut off is reported as that, and one that was is no worse off on any path.
        has_gained_path = (cut_off > 0) & (now.cut_off == 0)
        lost, late = (
            np.where(has_gained_path | ((now.cut_off > 0) & (after == 0)), after, before)
            for before, after in ((lost, now.lost), (late, now.late))
        )
        if (pairs := self._worse("loss", lost, now.lost, as_one=True)).size:
            worst = now.lost[pairs].argmax()
            figures = {"before": float(lost[pairs[worst]]), "after": float(now.lost[pairs[worst]])}
            yield self._of_demands("loss", outage, pairs, worst, figures)
        if (pairs := self._worse("sla", late, now.late, as_one=True)).size:
            worst = (now.late[pairs] / study.slas[pairs]).argmax()
            figures = {"before": in_ms(late[pairs[worst]]), "after": in_ms(now.late[pairs[worst]])}
            yield self._of_demands("sla", outage, pairs, worst, figures)

    def _worse(self, kind: str, before: Floats, after: Floats, as_one: bool = False) -> Indexes:
        """Counts the other harms: each by itself, or those of an outage `as_one`."""
        is_worse = after > before * _WORSE[kind]
        is_left, is_mended = (after > 0) & ~is_worse, (before > 0) & (after == 0)
        if not as_one:
            self._counts.update(no_worse=int(is_left.sum()), mended=int(is_mended.sum()))
        elif not is_worse.any() and before.any():
            self._counts["no_worse" if is_left.any() else "mended"] += 1
        return np.flatnonzero(is_worse)

    def _of_demands(
        self, kind: str, outage: Outage, pairs: Indexes, worst: np.intp, figures: dict[str, Any]
    ) -> dict[str, Any]:
        nodes = self._after.study.topology.nodes
        source, target = (nodes[end].name for end in divmod(int(pairs[worst]), len(nodes)))
        where = {"link": None, "from": source, "to": target}
        return {"kind": kind, **names_of(outage), **where, **figures, "demands": len(pairs)}

    def _harms(self, judged: JudgedLevels, outage: Outage) -> _Harms:
        study, levels = judged.study, judged.of(outage, self._limit).max(axis=0)
        cut_off, has_slas = judged.cut_off(outage, with_crashed=True).ravel(), np.isfinite(study.slas).any()
        parts = under_failures(study.timeline, outage) if has_slas or study.has_lossy_links else []
        late = (
            np.where(part.is_routed, part.congestion.past_sla(study.class_slas), 0)
            for part in parts
            if has_slas
        )
        lost = (_lost_on_links(part) for part in parts if study.has_lossy_links)
        worst = (reduce(np.maximum, by_state, np.zeros_like(cut_off)) for by_state in (lost, late))
        return _Harms(levels, judged.as_routed.max(axis=0), cut_off, *worst)


def _queue_places(study: CapacityStudy) -> Floats:
    return study.situations[0].queue_places


def _lost_on_links(part: UnderFailure) -> Floats:
    servers = part.state.situation.servers
    losses = np.where(np.isfinite(part.metrics), servers.losses, 0)
    lost = arc_shares(servers.arcs, part.metrics, part.paths.distance, losses).T @ losses
    return np.where(part.is_routed & (lost > _SLIGHT_LOSS), lost, 0)


def _taken(earlier: Floats, places: Indexes) -> Floats:
    return np.where(places == NEW, 0, earlier[places])
