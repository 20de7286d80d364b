"""`qroute solve`."""

import math
from heapq import nlargest
from itertools import pairwise
from typing import Annotated, Any

from typer import Option

from emulator.cli import common

_MOST_SHOWN_WHOLE = 12


def solve(
    topology: common.TopologyArgument,
    source: common.FromArgument,
    destination: common.ToArgument,
    rewards: Annotated[
        str, Option(help="cost (minus each edge's cost) or article (+15, +999, -60, -999).")
    ] = "cost",
    directed: common.DirectedOption = None,
    assignments: common.SetOption = None,
    episodes: Annotated[
        int | None, Option(help="Learn from this many walks. Default: sweep until converged.")
    ] = None,
    alpha: Annotated[float | None, Option(help="An episode's learning rate. Default 1.")] = None,
    gamma: Annotated[
        float | None, Option(help="Discount. Default 1, or 0.8 with the article's rewards.")
    ] = None,
    epsilon: Annotated[
        float | None, Option(help="An episode's chance of a random move. Default 0.2.")
    ] = None,
    edges_only: Annotated[
        bool, Option("--edges-only", help="Bar the article's moves along absent edges.")
    ] = False,
    seed: Annotated[int | None, Option(help="Fixes the walks, and a generated network.")] = None,
    figure: common.FigureOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Find one path with a central reward matrix and Q-table."""
    import numpy as np

    from emulator.paths import solver
    from emulator.paths.graph import ArcGraph
    from emulator.scenario.notes import notes_as_json

    options = {"episodes": episodes, "alpha": alpha, "gamma": gamma, "epsilon": epsilon, "seed": seed}
    with common.plain_errors():
        common.check_ending(figure, "--figure", common.FIGURE_FORMATS)
        common.require_beside({"alpha": alpha, "epsilon": epsilon}, "--episodes", episodes)
        settings = common.checked_options(
            solver.SolverSettings, {**options, "rewards": rewards.casefold(), "edges_only": edges_only}
        )
        common.require_beside(
            {"edges-only": edges_only or None}, "--rewards article", settings.rewards == "article"
        )
        plan = common.network_plan(topology, seed, common.overrides(assignments, directed))
        if not episodes:
            common.require_drawn_network(plan, seed)
        common.print_notes(notes := plan.topology.notes)
        network = plan.topology
        graph = ArcGraph.of(network)
        start, finish = graph.node(source), graph.node(destination)
        costs, cheapest = np.full((len(graph.names),) * 2, np.inf), graph.cheapest()
        for arc, cost in {**cheapest, **{(node, node): 0 for node in network.self_loops}}.items():
            costs[arc] = cost
        solution = solver.solve(costs, start, finish, settings)
        if figure:
            from emulator.reports.figure_style import paper_style, save
            from emulator.reports.paths.drawing import draw_graph

            paths, q_by_arc = (
                {"path": solution.path} if solution.path else {},
                {arc: solution.q[arc] for arc in cheapest},
            )
            with paper_style():
                save(draw_graph(graph, f"Q towards {graph.names[finish]}", paths, q_by_arc), figure)

    path, best = solution.path, float(graph.best.costs_to(finish)[start])
    found: dict[str, Any] = {
        "nodes": graph.names,
        "rewards": _with_nulls(solution.rewards.tolist()),
        "q": _with_nulls(solution.q.tolist()),
        "path": [graph.names[node] for node in path] if path else None,
        "cost": path and round(math.fsum(costs[arc] for arc in pairwise(path)), 9),
        "optimal_cost": round(best, 9) if best < math.inf else None,
    }
    if as_json:
        common.print_json(found | notes_as_json(notes))
    else:
        _show(found, path or [start])


def _with_nulls(matrix: list[list[float]]) -> list[list[float | None]]:
    return [[round(value, 9) if value > -math.inf else None for value in row] for row in matrix]


def _show(found: dict[str, Any], path: list[int]) -> None:
    names, console = found["nodes"], common.console()
    if len(names) <= _MOST_SHOWN_WHOLE:
        for title, matrix in (("Rewards", found["rewards"]), ("Q", found["q"])):
            rows = [
                [name, *("·" if value is None else f"{value:.5g}" for value in row)]
                for name, row in zip(names, matrix, strict=True)
            ]
            console.print(common.table([title, *names], rows, text_column=0), "")
    else:
        moves = []
        for node in path[:-1] or path:
            rewards, values = found["rewards"][node], found["q"][node]
            possible = [other for other, q in enumerate(values) if None not in (q, rewards[other])]
            moves += [
                [f"{names[node]} → {names[other]}", f"{rewards[other]:.5g}", f"{values[other]:.5g}"]
                for other in nlargest(3, possible, key=values.__getitem__)
            ]
        console.print(
            common.table(["Best moves along the way (--json has all)", "Reward", "Q"], moves, text_column=0),
            "",
        )
    if found["optimal_cost"] is None:
        print("No path leads there.")
    elif found["path"] is None:
        print(f"The table's best moves do not get there, though a path of {found['optimal_cost']:g} ms does.")
    else:
        print(f"{' → '.join(found['path'])}  costs {found['cost']:g} ms (best {found['optimal_cost']:g})")
