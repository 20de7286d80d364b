"""Training a router on packets, and learning every node's Q-table without them."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from emulator.api import keywords
from emulator.api.keywords import Changes, File, Names, RouterSource
from emulator.api.listener import LOGGER, Abandoned, Listener, abandon
from emulator.errors import Caveat, InputError, quoted
from emulator.network.progress import progress
from emulator.paths import epochs as by_epochs
from emulator.paths.graph import ArcGraph
from emulator.paths.judging import judge, write_comparison
from emulator.paths.model import Model, load_model
from emulator.paths.settings import ARTICLE, FOR_TRAJECTORIES, Phase, Settings, read_pairs, read_schedule
from emulator.reports.paths.sheets import EPISODE_HEADINGS, episode_row, model_text
from emulator.scenario.loader import ScenarioSource
from emulator.scenario.notes import notes_as_json
from emulator.studies.episodes import Training


def train(
    scenarios: ScenarioSource | list[ScenarioSource],
    *,
    episodes: int,
    out: File,
    router: RouterSource | None = None,
    resume: File | None = None,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    figures: Names = (),
    listener: Listener = LOGGER,
) -> list[dict[str, Any]]:
    """Train a router on packets, write the model `out`, and return the learning curve."""
    listed = list(scenarios) if isinstance(scenarios, list | tuple) else [scenarios]
    out, formats, changes = Path(out), keywords.figure_formats(figures), keywords.changes_of(set, directed)
    training = Training(listed, router, out, keywords.path_of(resume), seed, changes)
    listener.notes(training.notes)
    listener.step(EPISODE_HEADINGS)
    before = len(training.curve)
    with suppress(Abandoned), listener.on_interrupt(abandon):
        for point in training.play(episodes):
            listener.step(episode_row(point, training.curve))
    written = [out] if len(training.curve) > before else []
    if written and formats:
        from emulator.reports.paths.training_figures import write_episode_curves

        written += write_episode_curves(training.curve, out, formats)
    curve = [point.model_dump() for point in training.curve]
    trained = training.plans[0].router
    found = {"router": trained.name, "handed": trained.handed, "episodes": len(curve), "curve": curve}
    listener.result(found | notes_as_json(training.notes), ())
    for path in written:
        listener.step(f"Wrote {path}")
    if len(curve) < before + episodes:
        listener.cut_short()
    return curve


def learn_paths(
    topology: ScenarioSource,
    *,
    out: File,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    article: bool = False,
    alpha: float | None = None,
    gamma: float | None = None,
    epsilon: float | None = None,
    epochs: int | None = None,
    pairs: int | None = None,
    initial: str | None = None,
    schedule: File | None = None,
    trajectories: bool = False,
    max_hops: int | None = None,
    penalty: float | None = None,
    resume: File | None = None,
    validate: File | None = None,
    compare: File | None = None,
    figures: Names = (),
    node: str | None = None,
    destination: str | None = None,
    listener: Listener = LOGGER,
) -> dict[str, Any]:
    """Learn every node's Q-table without packets, write the model `out`, and check it against Dijkstra."""
    given = {key: value for key, value in locals().items() if key in Settings.model_fields}
    out, formats = Path(out), keywords.figure_formats(figures)
    keywords.require_beside({"node": node, "destination": destination}, "--figures", formats)
    if schedule and epochs is not None:
        raise InputError("it has no effect with --schedule, which gives each phase's epochs", "--epochs")
    keywords.check_ending(compare, "--compare", ("csv",))
    keywords.require_new(compare, "--compare")
    _check_replaceable(out)
    earlier = load_model(Path(resume)) if resume else None
    chosen = _chosen_settings(given | {"trajectories": trajectories or None}, article, earlier)
    plan = keywords.network_plan(topology, chosen.get("seed"), keywords.changes_of(set, directed))
    listener.notes(plan.topology.notes)
    graph = ArcGraph.of(plan.topology)
    notes = graph.notes
    if earlier and earlier.graph.unit != graph.unit:
        notes.append(Caveat(f"the model's costs change from {earlier.graph.unit} to {graph.unit}"))
    listener.notes(notes)
    # The seed is kept with the model, so that a generated network is the same one when training resumes.
    settings = keywords.checked_options(Settings, chosen | {"seed": plan.scenario.seed})
    model = earlier.moved_to(graph) if earlier else Model.untrained(graph, settings)
    model.settings = settings
    keywords.require_beside({"epsilon": epsilon, "penalty": penalty}, "--trajectories", settings.trajectories)
    phases = read_schedule(Path(schedule), settings) if schedule else [settings]
    validation_pairs, drawing = read_pairs(Path(validate), graph) if validate else None, None
    if formats:
        from emulator.reports.paths.training_figures import ModelFigures

        drawing = ModelFigures(model, node, destination)
    for _ in _epochs(model, phases, validation_pairs, listener):
        if drawing:
            drawing.note()
    model.save(out)
    written = [out, *(drawing.write(out, formats) if drawing else [])]
    if compare:
        write_comparison(model, Path(compare))
        written.append(Path(compare))
    found = judge(model) | notes_as_json([*plan.topology.notes, *notes])
    listener.result(found, [*model_text(found), *(f"Wrote {path}" for path in written)])
    return found


def _check_replaceable(out: Path) -> None:
    if os.path.lexists(out):
        try:
            load_model(out)
        except InputError:
            raise InputError(
                f"{quoted(str(out))} exists and is not a model, so it is not replaced", "--out"
            ) from None


def _chosen_settings(given: dict[str, Any], article: bool, earlier: Model | None) -> dict[str, Any]:
    if earlier and given["initial"] not in (None, earlier.settings.initial):
        raise InputError("it has no effect with --resume, as the model has its Q already", "--initial")
    usual = earlier.settings.model_dump() if earlier else {}
    if article:
        usual |= ARTICLE
    elif given["trajectories"] and not usual.get("trajectories"):
        usual |= FOR_TRAJECTORIES
    return usual | {key: value for key, value in given.items() if value is not None}


def _epochs(
    model: Model, phases: Sequence[Phase], pairs: list[tuple[int, int]] | None, listener: Listener
) -> Iterator[None]:
    """An interrupt stops it early, which leaves a model that can be resumed."""
    first, planned, interrupted = model.epochs, sum(phase.epochs or 0 for phase in phases), threading.Event()
    with listener.on_interrupt(interrupted.set), progress("epochs", 1) as task:
        for _ in by_epochs.train(model, phases, pairs):
            optimal = model.history[-1].optimal if model.history else 0
            task.done = (model.epochs - first) / planned if planned else optimal
            task.detail = f"{model.epochs}, {optimal:.0%} optimal"
            yield
            if interrupted.is_set():
                listener.cut_short()
                break
    model.settings = model.settings.model_copy(update={"gamma": phases[-1].gamma})
