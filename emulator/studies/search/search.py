"""Tries sequences of faults, a generation at a time, and shrinks one that is a find.

A generation depends only on those before it, so the number of workers does not change what is found.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from emulator.errors import InputError
from emulator.network.progress import Task, progress
from emulator.network.streams import stream
from emulator.network.units import MS, SECOND
from emulator.scenario.expect import ExpectationResult
from emulator.scenario.notes import Notes, notes_from_json
from emulator.studies.job import Job, Outcome
from emulator.studies.search.explorer import Explorer
from emulator.studies.search.judges import Judge
from emulator.studies.search.sequences import FaultSequence, NetworkPart, change_times
from emulator.studies.search.shrinking import simpler_than
from emulator.studies.search.space import SearchRules, Space
from emulator.studies.search.trials import FaultTrial
from emulator.studies.workers import Crew

# A generation is a share of the runs so far, so that little is played past a find.
_LEAST_GENERATION, _MOST_GENERATION, _GROWTH = 16, 1_024, 4
_SHRINKS_AT_ONCE, _MOST_SHRINKS = 6, 1_000
_CRASH = "a crash"


@dataclass(frozen=True)
class Verdict:
    trial: FaultTrial
    outcome: Outcome
    # Whether an earlier look at the same faults had missed.
    was_doubted: bool = False

    @property
    def misses(self) -> list[ExpectationResult]:
        summary = self.outcome.summary
        return [check for check in summary["expect"] if not check["ok"]] if summary else []

    @property
    def symptoms(self) -> set[str]:
        """Empty unless it is a find."""
        if self.outcome.error and not self.outcome.is_refusal:
            return {_CRASH}
        return {_gate(check["figure"], "")[0] for check in self.misses}

    def without(self, symptoms: set[str]) -> "Verdict":
        """As if those figures had not been expected."""
        summary = self.outcome.summary
        assert summary
        excused = [one["figure"] for one in self.misses if _gate(one["figure"], "")[0] in symptoms]
        kept = [check for check in summary["expect"] if check["figure"] not in excused]
        trial = replace(self.trial, unjudged=(*self.trial.unjudged, *excused))
        return replace(self, trial=trial, outcome=Outcome({**summary, "expect": kept}))


class Search:
    def __init__(self, judge: Judge, rules: SearchRules, crew: Crew, as_class: bool = False) -> None:
        self._rules, self._crew, self._intact = rules, crew, Job.of(judge.plan, as_class)
        self._begin(judge)
        self.notes = Notes()
        # Of the sequences that have been judged.
        self.runs = 0
        self.kinds: Counter[str] = Counter()
        self.failed_parts: set[NetworkPart] = set()
        # By their cause, the sequences that could not be.
        self.refusals: Counter[str] = Counter()
        self.first_length = self.shrinking_runs = 0
        # How many of the judged sequences each of the scenario's expectations was left out of.
        self.unjudged: Counter[str] = Counter()
        self._pairs_cut: float = float("inf")

    def _begin(self, judge: Judge) -> None:
        self.judge, self.space = judge, Space(judge.plan, self._rules, judge.window)
        self.explorer = Explorer(self.space, stream(judge.plan.scenario.seed, "search"))
        # The simplest find so far, which stands if the search is stopped.
        self.found: Verdict | None = None

    def unharmed(self) -> Verdict:
        """With no fault added. Call it first."""
        [verdict] = self._verdicts([()])
        if verdict.outcome.is_refusal:
            raise InputError(verdict.outcome.error or "")
        if (summary := verdict.outcome.summary) and not self.space.rules.may_partition:
            self._pairs_cut = summary["pairs_cut"]
        if summary:
            self.notes.add(*self.judge.blind_spots(summary))
        return verdict

    def finds(self, most_runs: int) -> Iterator[Verdict]:
        """Ends early if no new sequence is left."""
        with progress("sequences", most_runs) as task:
            task.is_count, proposals, tried = True, iter(self.explorer.propose, None), 0
            while tried < most_runs:
                size = min(max(tried // _GROWTH, _LEAST_GENERATION), _MOST_GENERATION, most_runs - tried)
                if not (generation := list(islice(proposals, size))):
                    return
                for verdict in self._verdicts(generation, task):
                    self._note(verdict)
                    if verdict.symptoms:
                        yield verdict
                task.done = tried = tried + len(generation)

    def shrunk(self, found: Verdict) -> Verdict:
        """The simplest that was seen to go wrong in one of the same ways."""
        self.found, tried, symptoms = found, set[FaultSequence](), found.symptoms
        self.first_length = len(found.trial.faults)
        with progress("shrinking"):
            while found.trial.faults and len(tried) < _MOST_SHRINKS:
                untried = [one for one in simpler_than(found.trial.faults, self.space) if one not in tried]
                if not untried:
                    break
                for verdict in self._verdicts(untried[:_SHRINKS_AT_ONCE]):
                    tried.add(verdict.trial.faults)
                    self.shrinking_runs += 1
                    if verdict.symptoms & symptoms:
                        self.found = found = verdict
                        break
        return found

    def holds(self, found: Verdict) -> bool:
        """If the routers were only slow, it is forgotten, and the search goes on with more patience."""
        if not (trial := self.judge.last_look(found.trial, found.symptoms)):
            return True
        [(_, outcome)] = self._played({0: trial})
        took = round(((outcome.summary and outcome.summary["recovery_s"]) or 0) * SECOND)
        if took <= found.trial.warmup - max(change_times(found.trial.faults), default=0) * MS:
            return True
        self._begin(self.judge.with_timer(took))
        self.notes.add(
            f"the routers took {took / SECOND:.3g} s to recover, so the search went on with longer runs"
        )
        return False

    def _verdicts(self, sequences: list[FaultSequence], task: Task | None = None) -> list[Verdict]:
        trials = dict(enumerate(map(self.judge.trial, sequences)))
        verdicts: dict[int, Verdict] = {}
        while trials:
            doubts = {}
            for place, outcome in self._played(trials):
                verdict = verdicts[place] = Verdict(trials[place], outcome, place in verdicts)
                summary = outcome.summary if verdict.misses else None
                if summary and (again := self.judge.second_look(verdict.trial, verdict.symptoms, summary)):
                    doubts[place] = again
                elif task:
                    task.done += 1
            trials = doubts
        missing = ((place, verdict.trial) for place, verdict in verdicts.items() if verdict.misses)
        checks = {place: check for place, trial in missing if (check := self.judge.cross_check(trial))}
        for place, outcome in self._played({place: check.trial for place, check in checks.items()}):
            if outcome.summary:
                other = Verdict(checks[place].trial, outcome).symptoms
                own = verdicts[place].symptoms
                verdicts[place] = verdicts[place].without(own - other if checks[place].must_miss else other)
        return [self._if_telling(verdicts[place]) for place in range(len(sequences))]

    def _played(self, trials: dict[int, FaultTrial]) -> Iterator[tuple[int, Outcome]]:
        jobs = [replace(self._intact, amendment=trial) for trial in trials.values()]
        places = dict(zip(map(id, jobs), trials, strict=True))
        return ((places[id(job)], outcome) for job, outcome in (self._crew(jobs) if jobs else ()))

    def _if_telling(self, verdict: Verdict) -> Verdict:
        """Where links move, only the run shows whether the faults cut the network apart."""
        summary, cause = verdict.outcome.summary, None
        if summary and verdict.trial.faults and not summary["expect"]:
            cause = f"every expectation needs {self.judge.leaves_out}"
        elif summary and summary["pairs_cut"] > self._pairs_cut:
            cause = "the network is cut apart"
        return replace(verdict, outcome=Outcome(error=cause, is_refusal=True)) if cause else verdict

    def _note(self, verdict: Verdict) -> None:
        faults, outcome = verdict.trial.faults, verdict.outcome
        if outcome.is_refusal:
            self.refusals[outcome.error or ""] += 1
            return
        self.runs += 1
        self.kinds.update(kind for fault in faults for kind in fault.kinds)
        counts_drains = list(self._rules.faults) == ["drains"]
        self.failed_parts.update(fault.part for fault in faults if counts_drains or fault.verb != "drain")
        # A longer run's first look has judged what it leaves out.
        if outcome.summary and not (
            verdict.was_doubted and verdict.trial.duration > self.judge.trial(faults).duration
        ):
            judged = {_gate(check["figure"], check["condition"]) for check in outcome.summary["expect"]}
            expected = ((one.figure, one.condition) for one in self.judge.plan.expectations)
            self.unjudged.update(" ".join(gate) for gate in expected if _gate(*gate) not in judged)
        if (summary := outcome.summary) and not verdict.symptoms:
            self.notes.add(*notes_from_json(summary))
            self.explorer.learn(faults, summary, verdict.was_doubted)


def _gate(figure: str, condition: str) -> tuple[str, str]:
    """The same wherever its event is in the list."""
    return re.sub(r"^events\.\d+\.", "", figure), condition
