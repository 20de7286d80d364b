"""What `whatif` does when it is asked to search."""

import shlex
from typing import Any

from emulator.api import keywords
from emulator.api.keywords import Names, RouterSource
from emulator.api.listener import Abandoned, Listener
from emulator.errors import Caveat, InputError
from emulator.reports.studies.search_sheet import search_json, search_text
from emulator.scenario.notes import Notes, later_notes, notes_as_json
from emulator.scenario.plan import Plan
from emulator.scenario.resolved import write_scenario
from emulator.studies.folder import FOUND
from emulator.studies.search.search import Search
from emulator.studies.search.sequences import KINDS
from emulator.studies.search.space import SearchRules
from emulator.studies.search.study import MOST_RUNS, run_until_found, search_of, witnessed
from emulator.studies.study import Study

_USUALLY_AT_ONCE = 2


def rules_of(
    runs: int, parts: list[str], faults: Names | None, at_once: int | None, partitions: bool, repaired: bool
) -> SearchRules:
    if type(runs) is not int or not 1 <= runs <= MOST_RUNS:
        raise InputError(f"give a number of runs from 1 to {MOST_RUNS:,}", "--search")
    if at_once is not None and (type(at_once) is not int or at_once < 1):
        raise InputError("give a whole number of 1 or more", "--at-once")
    if not (kinds := KINDS if faults is None else keywords.spelled("kind of fault", faults, KINDS)):
        raise InputError("name at least one kind of fault", "--faults")
    # In a fixed order, so that the same seed finds the same thing however they are listed.
    return SearchRules(
        parts, [kind for kind in KINDS if kind in kinds], at_once or _USUALLY_AT_ONCE, partitions, repaired
    )


def search(
    plan: Plan,
    runs: int,
    rules: SearchRules,
    start: int | None,
    router: RouterSource | None,
    study: Study,
    listener: Listener,
) -> dict[str, Any]:
    if study.folder:
        listener.notes(study.folder.claim([]))
    with study.crew(for_many_short_jobs=True) as crew:
        searching = search_of(plan, rules, start, crew, study.has_classes)
        try:
            run_until_found(searching, searching.unharmed(), runs)
        except Abandoned:
            listener.cut_short()
            searching.notes.add(Caveat(f"the {'shrinking' if searching.found else 'search'} was stopped"))
        else:
            searching.notes.add(*_shortfalls(searching, runs))
    find = witnessed(searching.found, searching) if searching.found else None
    notes = Notes([*plan.notes, *searching.notes])
    result = {**search_json(searching, find), **notes_as_json(notes)}
    listener.notes(later_notes(result, plan.notes))
    listener.result(result, search_text(result))
    if find and study.folder:
        write_scenario(find.plan, path := study.folder.path / FOUND)
        own = ["--router", router] if plan.router.sha256 and isinstance(router, str) else []
        listener.show(["", f"To see it, run: {shlex.join(['qroute', 'watch', str(path), *own])}"])
    elif find:
        listener.show(["", "With --out, it is written as a scenario that `run` and `watch` play."])
    return result


def _shortfalls(searching: Search, runs: int) -> list[str]:
    notes: list[str] = [
        Caveat(f"sequences that were not judged, as {cause}: {count:,}")
        for cause, count in searching.refusals.most_common(3)
    ]
    if not searching.found:
        why = f"as it needs {searching.judge.leaves_out}"
        unjudged = searching.unjudged.items()
        notes += [
            Caveat(f"sequences in which `{gate}` was not judged, {why}: {runs:,}") for gate, runs in unjudged
        ]
        if searching.runs and not searching.failed_parts:
            notes.append(
                Caveat("only drains were judged; --partitions allows faults that cut the network apart")
            )
    if not searching.found and searching.runs + searching.refusals.total() < runs:
        notes.append("the search ended early, as it came upon no sequence that it had not tried")
    return notes
