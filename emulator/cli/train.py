"""`qroute train`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from emulator.cli import common


def train(
    topology: common.TopologyArgument,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    directed: common.DirectedOption = None,
    assignments: common.SetOption = None,
    article: Annotated[bool, Option("--article", help="Start from the article's settings.")] = False,
    alpha: Annotated[float | None, Option(help="Learning rate. Default 1.")] = None,
    gamma: Annotated[float | None, Option(help="Discount. Default 1.")] = None,
    epsilon: Annotated[
        float | None, Option(help="A trajectory's chance of taking any edge. Default 0.1.")
    ] = None,
    epochs: Annotated[int | None, Option(help="Default: until converged.")] = None,
    pairs: Annotated[int | None, Option(help="Pairs drawn in an epoch. Default: every pair.")] = None,
    initial: Annotated[str | None, Option(help="What Q starts as: unknown (default) or zero.")] = None,
    schedule: Annotated[Path | None, Option(help="A CSV of phase,epochs,alpha,gamma,epsilon.")] = None,
    trajectories: Annotated[
        bool, Option("--trajectories", help="Learn from messages, not by the sweep.")
    ] = False,
    max_hops: Annotated[int | None, Option(help="Default: 100, or the number of nodes if more.")] = None,
    penalty: Annotated[
        float | None, Option(help="The cost of each hop of a lost trajectory. Default 1.")
    ] = None,
    seed: Annotated[int | None, Option(help="Fixes the draws, and a generated network.")] = None,
    resume: Annotated[
        Path | None, Option(metavar="MODEL", help="Go on from this model and its settings.")
    ] = None,
    validate: Annotated[Path | None, Option(help="A CSV of source,target pairs for the curves.")] = None,
    compare: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write every pair's path beside Dijkstra's.")
    ] = None,
    figures: common.FiguresOption = "",
    node: Annotated[str | None, Option(help="Whose Q-matrix to draw. Default: the first node.")] = None,
    destination: Annotated[str | None, Option(help="Whose heat map to draw. Default: the last node.")] = None,
    as_json: common.JsonOption = False,
) -> None:
    """Learn every node's Q-table without packets, and check its paths against Dijkstra's."""
    from emulator.cli import epoch_progress
    from emulator.training.judging import judge, write_comparison
    from emulator.training.settings import read_pairs, read_schedule

    given = {
        "alpha": alpha,
        "gamma": gamma,
        "epsilon": epsilon,
        "epochs": epochs,
        "pairs": pairs,
        "initial": initial,
        "trajectories": trajectories or None,
        "max_hops": max_hops,
        "penalty": penalty,
        "seed": seed,
    }
    with common.plain_errors():
        endings = common.figure_formats(figures)
        common.check_ending(compare, "--compare", ("csv",))
        common.require_new(compare, "--compare")
        epoch_progress.check_replaceable(out)
        model = epoch_progress.model_to_train(
            topology, common.overrides(assignments, directed), given, article, resume
        )
        common.require_beside(
            {"epsilon": epsilon, "penalty": penalty}, "--trajectories", model.settings.trajectories
        )
        phases = read_schedule(schedule, model.settings) if schedule else [model.settings]
        validation_pairs = read_pairs(validate, model.graph) if validate else None
        drawing = epoch_progress.Drawing(model, node, destination) if endings else None
        interrupted = epoch_progress.run_with_progress(model, phases, validation_pairs, drawing)
        model.save(out)
        written = [out, *(drawing.save(out, endings) if drawing else [])]
        if compare:
            write_comparison(model, compare)
        verdict = judge(model)
    if as_json:
        common.print_json(verdict)
    else:
        print(
            *epoch_progress.describe(verdict),
            *(f"Wrote {path}" for path in [*written, compare] if path),
            sep="\n",
        )
    if interrupted:
        raise typer.Exit(common.INTERRUPTED)
