"""`qroute train`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from emulator.cli import common, completion
from emulator.errors import InputError


def train(
    scenarios: Annotated[
        list[str],
        typer.Argument(
            metavar="SCENARIO...",
            help="A network, or with --episodes one or more scenarios.",
            autocompletion=completion.scenarios,
        ),
    ],
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    router: common.RouterOption = None,
    episodes: Annotated[
        int | None, Option(min=1, help="Train the router on packets, for this many runs.")
    ] = None,
    directed: common.DirectedOption = None,
    assignments: common.SetOption = None,
    article: Annotated[bool, Option("--article", help="Start from the article's settings.")] = False,
    alpha: Annotated[float | None, Option(help="Learning rate. Default 1.")] = None,
    gamma: Annotated[float | None, Option(help="Discount. Default 1.")] = None,
    epsilon: Annotated[
        float | None, Option(help="A trajectory's chance of taking any edge. Default 0.1.")
    ] = None,
    epochs: Annotated[int | None, Option(help="Default: until converged.")] = None,
    pairs: Annotated[
        int | None, Option("--pairs-per-epoch", help="How many are drawn. Default: every pair.")
    ] = None,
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
    """Train a router on packets, or learn every node's Q-table without them.

    With --episodes, the router runs the scenarios in turn. Otherwise the tables are checked against Dijkstra.
    """
    from emulator.cli import epoch_progress
    from emulator.paths.judging import judge, write_comparison
    from emulator.paths.settings import read_pairs, read_schedule
    from emulator.scenario.notes import notes_as_json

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
    if episodes is not None or router is not None:
        from emulator.cli.episode_progress import train_on_packets

        others = {
            "article": article or None,
            "schedule": schedule,
            "validate": validate,
            "compare": compare,
            "node": node,
            "destination": destination,
        }
        with common.plain_errors():
            if unused := [
                name for name, value in (given | others).items() if value is not None and name != "seed"
            ]:
                raise InputError(
                    "it is for training without packets; a router's settings go in --set",
                    common.flag(unused[0]),
                )
            changes = common.overrides(assignments, directed)
        return train_on_packets(scenarios, router, episodes, out, resume, seed, changes, figures, as_json)
    with common.plain_errors():
        if len(scenarios) > 1:
            raise InputError("several scenarios need --router and --episodes")
        endings = common.figure_formats(figures)
        common.require_beside({"node": node, "destination": destination}, "--figures", endings)
        if schedule and epochs is not None:
            raise InputError("it has no effect with --schedule, which gives each phase's epochs", "--epochs")
        common.check_ending(compare, "--compare", ("csv",))
        common.require_new(compare, "--compare")
        epoch_progress.check_replaceable(out)
        model, notes = epoch_progress.model_to_train(
            scenarios[0], common.overrides(assignments, directed), given, article, resume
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
        common.print_json(verdict | notes_as_json(notes))
    else:
        print(
            *epoch_progress.describe(verdict),
            *(f"Wrote {path}" for path in [*written, compare] if path),
            sep="\n",
        )
    if interrupted:
        raise typer.Exit(common.INTERRUPTED)
    return None
