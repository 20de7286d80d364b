"""The terminal's side of training."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, Progress, TimeElapsedColumn

from emulator.cli import common
from emulator.cli.interrupts import on_interrupt
from emulator.errors import InputError, quoted
from emulator.paths.epochs import train
from emulator.paths.graph import ArcGraph
from emulator.paths.model import Model, load_model
from emulator.paths.settings import ARTICLE, FOR_TRAJECTORIES, Phase, Settings


def check_replaceable(out: Path) -> None:
    if os.path.lexists(out):
        try:
            load_model(out)
        except InputError:
            raise InputError(
                f"{quoted(str(out))} exists and is not a model, so it is not replaced", "--out"
            ) from None


def model_to_train(
    topology: str, changes: dict[str, object], given: Mapping[str, Any], article: bool, resume: Path | None
) -> tuple[Model, list[str]]:
    """With the notes on its network."""
    earlier = load_model(resume) if resume else None
    usual = earlier.settings.model_dump() if earlier else {}
    if article:
        usual |= ARTICLE
    elif given["trajectories"] and not usual.get("trajectories"):
        usual |= FOR_TRAJECTORIES
    chosen = usual | {key: value for key, value in given.items() if value is not None}
    if earlier and given["initial"] not in (None, earlier.settings.initial):
        raise InputError("it has no effect with --resume, as the model has its Q already", "--initial")
    plan = common.network_plan(topology, chosen.get("seed"), changes)
    common.print_notes(plan.topology.notes)
    # Kept with the model, so that a generated network is the same one when training resumes.
    chosen["seed"] = plan.scenario.seed
    graph = ArcGraph.of(plan.topology)
    settings = common.checked_options(Settings, chosen)
    model = earlier.moved_to(graph) if earlier else Model.untrained(graph, settings)
    model.settings = settings
    return model, plan.topology.notes


class Drawing:
    def __init__(self, model: Model, node: str | None, destination: str | None) -> None:
        from emulator.reports.paths.training_figures import DestinationHistory

        graph = model.graph
        self._model = model
        self._node = 0 if node is None else graph.node(node)
        self.history = DestinationHistory(
            len(graph.names) - 1 if destination is None else graph.node(destination)
        )

    def save(self, beside: Path, endings: list[str]) -> list[Path]:
        from emulator.reports.figure_style import paper_style, save
        from emulator.reports.paths import training_figures

        with paper_style():
            figures = {
                "curves": training_figures.learning_curves(self._model),
                "q-matrix": training_figures.q_matrix(self._model, self._node),
                "heat-map": self.history.heat_maps(self._model),
            }
            return [
                save(figure, beside.with_name(f"{beside.stem}-{name}.{ending}"))
                for name, figure in figures.items()
                for ending in endings
            ]


def run_with_progress(
    model: Model, phases: Sequence[Phase], pairs: list[tuple[int, int]] | None, drawing: Drawing | None
) -> bool:
    """Whether Ctrl-C stopped it early, which leaves a model that can be resumed."""
    errors, interrupted = common.console(stderr=True), threading.Event()
    first, planned = model.epochs, sum(phase.epochs or 0 for phase in phases)
    columns = ("{task.description}", BarColumn(), TimeElapsedColumn())
    with (
        on_interrupt(interrupted.set),
        Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar,
    ):
        task = bar.add_task("", total=1)
        for _ in train(model, phases, pairs):
            optimal = model.history[-1].optimal if model.history else 0
            done = (model.epochs - first) / planned if planned else optimal
            bar.update(task, completed=done, description=f"epoch {model.epochs}, {optimal:.0%} optimal")
            if drawing:
                drawing.history.note(model)
            if interrupted.is_set():
                break
    model.settings = model.settings.model_copy(update={"gamma": phases[-1].gamma})
    return interrupted.is_set()


def describe(verdict: dict[str, Any]) -> Iterator[str]:
    state = "converged" if verdict["converged"] else "not converged"
    nodes, reachable = verdict["nodes"], verdict["pairs_reachable"]
    yield f"{nodes:,} nodes, {verdict['epochs']:,} epochs, {state}"
    yield f"Optimal paths: {verdict['pairs_optimal']:,} of {reachable:,} reachable pairs"
    if unreachable := nodes * (nodes - 1) - reachable:
        yield f"Pairs with no path at all: {unreachable:,}"
    for miss in verdict["misses"]:
        learned = "does not arrive" if miss["cost"] is None else f"costs {miss['cost']:g}"
        yield f"  {miss['from']} to {miss['to']} {learned}; the best costs {miss['optimal_cost']:g}"
