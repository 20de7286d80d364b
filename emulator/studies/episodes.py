"""Training a router on packets: one run after another, each starting from what the last has learned."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from emulator.engine.emulation import Emulation
from emulator.engine.event_loop import on_any_loop
from emulator.engine.learned import learned_by
from emulator.engine.measures.summary import summarise
from emulator.errors import InputError, RunError, located, quoted
from emulator.formats.learned_tables import CurvePoint, read_tables
from emulator.formats.writing import replacing
from emulator.network.limits import check_count
from emulator.network.progress import counted
from emulator.record.run import title_of
from emulator.routers.interface import Router
from emulator.scenario.amend import with_seed
from emulator.scenario.loader import ScenarioSource, load
from emulator.scenario.notes import Notes
from emulator.scenario.plan import Plan
from emulator.scenario.starting_state import is_learner, keeps_arrays, starting_from, suits_any_network
from emulator.scenario.traffic.packet_limits import check_packet_limits

MOST_EPISODES = 100_000


class Training:
    """Episode n takes the scenarios in turn, with the seed n - 1 above the first. All are checked at once."""

    def __init__(
        self,
        scenarios: Sequence[ScenarioSource],
        router: str | type[Router] | None,
        out: Path,
        resume: Path | None,
        seed: int | None,
        changes: Mapping[str, object],
    ) -> None:
        if not scenarios:
            raise InputError("training needs a scenario")
        for key in (key.partition(".")[0].casefold() for key in changes):
            if key in ("expect", "by_pair", "record_every"):
                raise InputError(
                    "it has no effect, as training keeps only the model; `run` uses it", f"--set {key}"
                )
        with located("--resume"):
            earlier = read_tables(resume) if resume else None
        if os.path.lexists(out) and not (resume and out.is_file() and out.samefile(resume)):
            raise InputError(
                f"{quoted(str(out))} exists; go on from it with --resume, or name another file", "--out"
            )
        router = router or (earlier.router if earlier else None) or None
        self._out, self._titles = out, _distinct(list(map(title_of, scenarios)))
        self._changes = changes
        self._loaders = [partial(load, scenario, router, trains=True) for scenario in scenarios]
        self.plans = [loader(seed=seed, overrides=changes) for loader in self._loaders]
        self.notes = list(Notes(note for plan in self.plans for note in plan.notes))
        self.model = earlier or self.plans[0].router.tables
        self.curve = list(earlier.curve) if earlier else []
        self._first_seed = self.curve[0].seed if self.curve and seed is None else self.plans[0].scenario.seed
        for plan in self.plans:
            _check(plan, self.plans[0])
            self._from_model(plan)

    def play(self, episodes: int) -> Iterator[CurvePoint]:
        """The model is written after each one, so an interrupted training can resume."""
        if episodes < 1:
            raise InputError("there must be at least one episode", "--episodes")
        check_count(episodes, MOST_EPISODES, "episodes")
        for done in counted("episodes", range(len(self.curve), len(self.curve) + episodes), episodes):
            on_any_loop(partial(self._episode, done))
            yield self.curve[-1]

    async def _episode(self, done: int) -> None:
        turn, seed = done % len(self.plans), self._first_seed + done
        plan, changes = self.plans[turn], {**self._changes, "seed": seed}
        draws_network = plan.scenario.topology.generate and suits_any_network(plan.router.kind)
        plan = self._from_model(
            self._loaders[turn](overrides=changes) if draws_network else with_seed(plan, seed)
        )
        emulation = Emulation(replace(plan, router=replace(plan.router, is_training=True)))
        await emulation.run()
        emulation.shared_state.end_episode(emulation.network.now)
        if not (learned := learned_by(emulation)):
            raise RunError(f"the router {plan.router.name} gave nothing to save")
        summary = summarise(emulation)
        figures = {"loss": summary["loss"], "delay_ms": summary["delay_ms"]["mean"]}
        self.curve.append(CurvePoint(episode=done + 1, scenario=self._titles[turn], seed=seed, **figures))
        kept = learned.state_alone() if keeps_arrays(plan.router.kind) else learned
        self.model = replace(kept, curve=self.curve)
        with replacing(self._out) as partial_file:
            self.model.write(partial_file)

    def _from_model(self, plan: Plan) -> Plan:
        if not self.model:
            return plan
        return replace(plan, router=starting_from(plan.router, self.model, plan.topology))


def _distinct(titles: list[str]) -> list[str]:
    return [f"{title} ({at + 1})" if titles.count(title) > 1 else title for at, title in enumerate(titles)]


def _check(plan: Plan, first: Plan) -> None:
    check_packet_limits(plan)
    router = plan.router
    if router.kind is not first.router.kind and router.name != first.router.name:
        raise InputError("the scenarios name different routers; choose one with --router")
    if not is_learner(router.kind):
        raise InputError(f"the router {router.name} keeps nothing that it learns, so it cannot be trained")
    if plan.scenario.frozen:
        raise InputError("a frozen router cannot be trained")
    nodes, first_nodes = ({node.name for node in one.topology.nodes} for one in (plan, first))
    if nodes != first_nodes and not suits_any_network(router.kind):
        raise InputError(
            f"what {router.name} learns belongs to one network's nodes, and these scenarios have others"
        )
