"""A whole search of a scenario: what it is to look for, and what came of it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from emulator.engine.emulation import Emulation
from emulator.engine.event_loop import on_any_loop
from emulator.engine.witness import RouteWitness
from emulator.errors import Caveat, InputError, RunError
from emulator.network.units import MS, SECOND
from emulator.record.story.spells import BLACK_HOLE, LOOP, RouteSpell, joined
from emulator.record.story.watch import Chapter, StoryWatch
from emulator.scenario.amend import with_events, with_gates, without_traffic
from emulator.scenario.faults.changes import Incident
from emulator.scenario.plan import Plan
from emulator.scenario.real_routers import require_repeatable
from emulator.studies.search.judges import Expectations, Judge, LastingHarm
from emulator.studies.search.search import Search, Verdict
from emulator.studies.search.space import SearchRules
from emulator.studies.workers import Crew

MOST_RUNS = 1_000_000
# The longer is RIP's timeout. A timer past that is for housekeeping.
_SHORTEST_TIMER, _LONGEST_TIMER = 300 * MS, 180 * SECOND
_NOT_REPEATABLE = "cpu_s"


@dataclass(frozen=True)
class Find:
    """`first_length` is how many faults it had before it was shrunk."""

    verdict: Verdict
    plan: Plan
    own_incidents: list[Incident]
    spells: list[RouteSpell]
    # The nodes whose routes changed after the warm-up, and those routes' destinations.
    restless: tuple[set[int], set[int]]
    first_length: int


def search_of(
    plan: Plan, rules: SearchRules, start: int | None, crew: Crew, as_class: bool = False
) -> Search:
    kind, notes = plan.router.kind, list[str]()
    require_repeatable(plan.router.name, kind, "a search")
    if kind.is_static or (plan.scenario.frozen and kind.learns_from_packets):
        rules = replace(rules, repairs_all=True)
        notes.append(
            f"{plan.router.name} does not adapt, so it is judged only once the search's faults are repaired"
        )
    if plan.expects(_NOT_REPEATABLE):
        kept = (one for one in plan.expectations if one.figure != _NOT_REPEATABLE)
        plan = with_gates(plan, [(one.figure, one.condition) for one in kept])
        notes.append(Caveat(f"`{_NOT_REPEATABLE}` is not judged, as it differs between equal runs"))
    if plan.expects("pairs_cut") and not rules.may_partition:
        notes.append("no sequence raises `pairs_cut`, as none cuts the network apart without --partitions")
    judge: Judge
    if plan.expectations:
        judge = Expectations(plan, longest_timer(plan), start, rules.repairs_all)
    else:
        judge = LastingHarm(plan, longest_timer(plan), start, rules.may_partition)
    search = Search(judge, rules, crew, as_class)
    search.notes.add(*notes, *judge.notes)
    return search


def longest_timer(plan: Plan) -> int:
    """As far as the routers' start shows it, and the restart of one of them."""
    calm = replace(plan, scenario=plan.scenario.model_copy(update={"events": []}), expectations=[])
    restart = {"at": 0, "crash": plan.topology.nodes[0].name, "for": "0.1s"}

    async def probe() -> int:
        emulation = Emulation(with_events(without_traffic(calm), [restart], SECOND, 0))
        # The search itself will tell of a crash.
        with suppress(RunError):
            await emulation.run()
        return emulation.slowest_reaction

    return min(max(on_any_loop(probe), _SHORTEST_TIMER), _LONGEST_TIMER) + plan.scenario.detect_after


def run_until_found(search: Search, unharmed: Verdict, most_runs: int) -> None:
    """Leaves what it has found, and how much it tried, in `search`."""
    if unharmed.symptoms:
        search.found = unharmed
        return
    while found := next(search.finds(most_runs - search.runs), None):
        if search.holds(search.shrunk(found)):
            return
    if search.refusals and not search.runs:
        raise InputError(f"no sequence could be judged, as {search.refusals.most_common(1)[0][0]}")
    if not search.runs:
        cause = "every such fault would cut the network apart; --partitions allows that"
        raise InputError("no such fault fits in the run" if search.space.rules.may_partition else cause)


def witnessed(verdict: Verdict, search: Search) -> Find:
    """Plays it again, to see what became of the routes."""
    plan = verdict.trial.applied_to(search.judge.plan)

    async def play() -> list[Chapter]:
        emulation = Emulation(plan, witness=(witness := RouteWitness()))
        await emulation.run(None, watch := StoryWatch(emulation, witness, tireless=True))
        return watch.chapters

    # Whatever ended that run could end this process.
    chapters = [] if verdict.outcome.error else on_any_loop(play)
    found = joined((one for chapter in chapters for one in chapter.spells), "destinations")
    spells = [one for one in found if one.kind == LOOP]
    spells += joined((replace(one, link=None) for one in found if one.kind == BLACK_HOLE), "nodes")
    late = [move for chapter in chapters for move, _ in chapter.moves if move.at > plan.scenario.warmup]
    restless = {move.node for move in late}, {destination for move in late for destination in move.hops}
    return Find(verdict, plan, search.judge.plan.incidents, spells, restless, search.first_length)
