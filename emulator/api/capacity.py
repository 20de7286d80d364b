"""The call that plans capacity. docs/capacity.md gives its keywords, as the command's options."""

from dataclasses import replace
from pathlib import Path

from emulator.api import keywords
from emulator.api.findings import Findings
from emulator.api.keywords import Changes, File, Names
from emulator.api.listener import LOGGER, Listener
from emulator.errors import InputError, located, quoted
from emulator.formats.networks.export import table_files
from emulator.network import units
from emulator.record.run import title_of
from emulator.reports.capacity.sheet import capacity_text
from emulator.scenario.loader import METRIC_ROUTER, ScenarioSource, load
from emulator.scenario.notes import notes_as_json
from emulator.scenario.plan import Plan
from emulator.studies.capacity.decisions import Decisions, Questions
from emulator.studies.capacity.earlier_counters import with_earlier_counters
from emulator.studies.capacity.failure_rates import failure_rates, without_draws
from emulator.studies.capacity.limits import idle_changes
from emulator.studies.capacity.new_table import write_links
from emulator.studies.capacity.study import CapacityStudy
from emulator.studies.failures import KINDS, single_failures

_LP_IS_SLOW = "the best possible utilisation is slow to find on a network this large; --lp asks for it"
_LIMIT = units.Quantity("the limit", {"": 1, "%": 0.01}, "", least="1%", most="500%")
_STEP = units.Quantity("the step", units.BANDWIDTH.units, "bps", least="1 kbps", most="1000 Tbps")


def capacity(
    scenario: ScenarioSource,
    *,
    only: Names = tuple(KINDS),
    pairs: bool = False,
    limit: str | float | None = None,
    against: ScenarioSource | None = None,
    upgrade: File | None = None,
    step: str | float | None = None,
    availability: bool = False,
    lp: bool | None = None,
    better_metrics: File | None = None,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    out: File | None = None,
    listener: Listener = LOGGER,
) -> Findings:
    """Find which failure overloads which link, with no packets. Returns the `cases` from the worst."""
    kinds, changes = keywords.failing_kinds(only), keywords.changes_of(set, directed)
    if not kinds and (pairs or availability):
        raise InputError("it needs failures, and --only is none", "--pairs" if pairs else "--availability")
    most, each = _amount(_LIMIT, limit, "--limit", "80%"), _amount(_STEP, step, "--step", "100Gbps")
    keywords.require_beside({"step": step}, "--upgrade", upgrade)
    if upgrade and not each:
        raise InputError("say in what steps capacity is bought, as in --step 100Gbps", "--upgrade")
    keywords.require_new(out, "--out")
    plan = given = load(scenario, None, seed, changes, METRIC_ROUTER, plans_capacity=True)
    _check_tables(plan, {"--better-metrics": better_metrics, "--upgrade": upgrade})
    before = None
    if against is not None:
        before = _study_before(against, seed, directed, availability)
        plan = with_earlier_counters(before.plan, plan)
    listener.notes(plan.notes)
    rates = failure_rates(given, kinds) if availability else None
    plan = without_draws(plan) if availability else plan
    # Beside these, the limit is what the upgrades keep, or what a regression is judged by.
    is_gate = bool(most) and not (upgrade or before)
    study = CapacityStudy(
        plan, single_failures(plan, kinds) if kinds else [], most or 1, is_gate and not better_metrics
    )
    lp = False if lp is None and (pairs or before) else lp
    with_lp = study.is_lp_quick if lp is None else lp
    listener.notes(notes := study.notes + [_LP_IS_SLOW] * (lp is None and not with_lp))
    if pairs or upgrade or availability or better_metrics:
        listener.starts_playing()
    decided = Decisions(study, Questions(pairs, with_lp, most, each, bool(better_metrics), before, rates))
    has_searched = (
        better_metrics or upgrade or any(one["cure"] in ("metrics", "splits") for one in decided.figures)
    )
    changed = [*changes, *["seed"] * (seed is not None)]
    later = [
        *decided.notes,
        *idle_changes(plan, changed, bool(has_searched) or keywords.is_network_drawn(plan)),
    ]
    listener.notes(later)
    found = Findings(
        {
            "baseline": decided.figures[0],
            "cases": decided.figures[1:],
            "links": study.link_rows(decided.cases),
            "has_events": bool(plan.incidents),
            **notes_as_json([*plan.notes, *notes, *later]),
            **({"counters": study.ceilings.figures()} if study.ceilings else {}),
            **decided.answers,
        }
    )
    is_stranded = found["baseline"]["unrouted_bps"] or found["baseline"]["dead_node_bps"]
    found.is_ok = not (
        (found["regressions"] if before else any(not case["ok"] for case in decided.figures))
        or (upgrade and found["upgrade"]["unmended"])
        or (is_gate and better_metrics and (is_stranded or not found["better_metrics"]["keeps_limit"]))
    )

    written = []
    try:
        tables = (better_metrics, decided.with_metrics, "metrics"), (upgrade, decided.upgraded, "sizes")
        for file, links, what in tables:
            if file and links:
                listener.notes(write_links(given, links, Path(file)))
                written.append(f"The links with their new {what} are in {file}.")
        if out:
            from emulator.reports.capacity.page import write_capacity

            page = write_capacity(title_of(scenario), changes, study, decided.cases, found, Path(out))
            written.append(f"Open {page} in a browser to see each failure on the map.")
    finally:
        # The results are shown even if they could not be written.
        listener.result(found, capacity_text(study, found))
        for line in written:
            listener.remark(line)
    return found


def _amount(quantity: units.Quantity, given: str | float | None, option: str, example: str) -> float | None:
    try:
        return None if given is None else quantity.parse(given)
    except InputError as error:
        raise InputError(f"{error.cause}; write it as in {example}", option) from None


def _check_tables(plan: Plan, files: dict[str, File | None]) -> None:
    taken: list[Path] = []
    for option, file in files.items():
        keywords.check_ending(file, option, ("csv",))
        for path in table_files(plan.topology, Path(file)) if file else ():
            keywords.require_new(path, option)
            if path.resolve() in taken:
                raise InputError(f"{quoted(str(path))} is to hold the new metrics; name another file", option)
            taken.append(path.resolve())


def _study_before(
    source: ScenarioSource, seed: int | None, directed: bool | None, by_rates: bool
) -> CapacityStudy:
    """`set` is part of the change, so it does not apply."""
    with located("--against"):
        plan = load(
            source, None, seed, keywords.changes_of(None, directed), METRIC_ROUTER, plans_capacity=True
        )
        plan = replace(without_draws(plan) if by_rates else plan, expectations=[])
        return CapacityStudy(plan, single_failures(plan, KINDS))
