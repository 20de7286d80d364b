"""A capacity study, and the answers to the questions that go with it."""

from typing import Any, NamedTuple

from emulator.errors import Caveat, InputError
from emulator.network.topology import Link
from emulator.planning.arcs import FULL
from emulator.planning.failures.analysis import Case
from emulator.planning.metrics.cures import with_cures
from emulator.planning.sizing import Sizing
from emulator.studies.capacity import limits
from emulator.studies.capacity.availability import Availability
from emulator.studies.capacity.better_metrics import BetterMetrics
from emulator.studies.capacity.failure_rates import FailureRates
from emulator.studies.capacity.new_links import new_links
from emulator.studies.capacity.pairs import PairCases, outages_of, pair_cases
from emulator.studies.capacity.regressions import BeforeAndAfter
from emulator.studies.capacity.study import CapacityStudy, rank
from emulator.studies.capacity.upgrades import Upgrades, sizes_of

_COUNTED = Caveat(
    "the counters were taken under the old metrics; `export` the estimate before you use the new table"
)


class Questions(NamedTuple):
    """A `step` asks for upgrades, and `rates` for availability."""

    pairs: bool
    with_lp: bool
    limit: float | None
    step: float | None
    wants_metrics: bool
    before: CapacityStudy | None
    rates: FailureRates | None


class Decisions:
    """`cases` are those that have their levels. `answers` and `notes` go beside them in the results."""

    def __init__(self, study: CapacityStudy, asked: Questions) -> None:
        self._study, self._asked, self._outages = study, asked, outages_of(study.failures, asked.pairs)
        self._sizing = Sizing(asked.limit or 1, asked.step, sizes_of(study)) if asked.step else None
        self.answers: dict[str, Any] = {"limit": asked.limit} if asked.limit else {}
        self.with_metrics: list[Link] = []
        self.upgraded: list[Link] = []
        better = (
            BetterMetrics(study, self._outages, asked.limit, self._sizing) if asked.wants_metrics else None
        )
        singles, of_pairs = self._cases(study, asked.with_lp)
        self.notes = [*of_pairs.notes, *study.caveats(singles + of_pairs.notable)]
        if asked.with_lp:
            singles = with_cures(study, singles, [better.metrics] if better else [])
        self.cases, self.figures = singles + of_pairs.notable, _ranked(singles, of_pairs)
        if better:
            self._report(better)
        if self._sizing:
            self._upgrade(self._sizing, better)
        if asked.before:
            self._compare(asked.before)
        if asked.rates:
            availability = Availability(study, asked.rates.chances)
            self.answers |= availability.findings()
            self.notes += [*asked.rates.notes, *availability.notes]

    def _cases(self, study: CapacityStudy, with_lp: bool) -> tuple[list[Case], PairCases]:
        of_pairs = pair_cases(study) if self._asked.pairs else PairCases([], [], [])
        return study.cases(with_lp), of_pairs

    def _report(self, better: BetterMetrics) -> None:
        after = self.figures
        if better.study is not self._study:
            after, self.with_metrics = _ranked(*self._cases(better.study, False)), better.study.topology.links
            self.notes += [_COUNTED] * bool(self._study.ceilings)
        self.answers["better_metrics"] = better.figures(self.figures, after)

    def _upgrade(self, sizing: Sizing, better: BetterMetrics | None) -> None:
        own = tuned = Upgrades(self._study, self._outages, sizing)
        is_searched = True
        if not better and own.steps.any():
            try:
                better = BetterMetrics(self._study, self._outages, self._asked.limit, sizing)
            except InputError:
                is_searched = False
                self.notes.append(
                    "there are too many pairs of failures to tell what better metrics would save"
                )
        if better and better.study is not self._study:
            tuned = Upgrades(better.study, self._outages, sizing)
        steps = {"own": int(own.steps.sum()), "tuned": int(tuned.steps.sum())}
        has_new_metrics = bool(self.with_metrics) and steps["tuned"] <= steps["own"]
        chosen = tuned if has_new_metrics else own
        self.upgraded = chosen.links
        self.notes += chosen.caveats
        self.answers["upgrades"] = chosen.rows(own)
        self.answers["upgrade"] = {
            "limit": sizing.limit,
            "step_bps": sizing.step,
            "steps": int(chosen.steps.sum()),
            "has_new_metrics": has_new_metrics,
            "saved_by_metrics": max(steps["own"] - steps["tuned"], 0) if is_searched else None,
            "unmended": chosen.unmended,
        }
        self.answers["new_links"] = new_links(self._study, self._outages)

    def _compare(self, before: CapacityStudy) -> None:
        study = self._study
        self.answers |= BeforeAndAfter(before, study, self._asked.limit or 1).findings(self._outages)
        if not self.answers["regressions"]:
            # Hashing and the loss of a bundle's member are left out, as they fall alike on both.
            judged = {*limits.LOADS, *["sla_broken"] * bool(study.plan.slas)}
            doubts = study.doubts(self.cases, is_alone=False)
            limits.refuse_for([one for one in doubts if judged.intersection(one.figures)], "--against")
        if missing := sum(not case["ok"] for case in self.figures):
            warning = f"cases that miss an expectation, which is no regression: {missing:,}"
            self.notes.append(Caveat(warning + self._advice_on_limit()))

    def _advice_on_limit(self) -> str:
        bounds = [gate.bound for gate in self._study.plan.expectations if gate.limits_utilisation]
        if not 0 < (least := min(bounds, default=0)) < (self._asked.limit or 1) / FULL:
            return ""
        return (
            f"; add --limit {100 * least:g}% to fail a change that takes a link past the expected utilisation"
        )


def _ranked(singles: list[Case], of_pairs: PairCases) -> list[dict[str, Any]]:
    """The intact network, and then the worst first."""
    intact, *failed = (case.figures for case in singles + of_pairs.notable)
    return [intact, *sorted(failed + of_pairs.others, key=rank)]
