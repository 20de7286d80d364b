"""The calls that find one best path through a network."""

import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from emulator.api import keywords
from emulator.api.keywords import FIGURE_FORMATS, Changes, File
from emulator.api.listener import LOGGER, Listener
from emulator.paths import solver
from emulator.paths.graph import ArcGraph
from emulator.paths.judging import compare_pair
from emulator.paths.model import load_model
from emulator.reports.paths.sheets import cost_text, path_text, solution_text
from emulator.scenario.loader import ScenarioSource
from emulator.scenario.notes import notes_as_json


def path(
    model: File, source: str, destination: str, *, figure: File | None = None, listener: Listener = LOGGER
) -> dict[str, Any]:
    """The path between two nodes in a model that `learn_paths` wrote, beside Dijkstra's."""
    keywords.check_ending(figure, "--figure", FIGURE_FORMATS)
    learned = load_model(Path(model))
    graph = learned.graph
    found = compare_pair(learned, graph.node(str(source)), graph.node(str(destination)))
    found |= {"cost_unit": graph.unit, **notes_as_json(graph.notes)}
    listener.notes(graph.notes)
    if figure:
        from emulator.reports.paths.drawing import write_graph

        paths = {
            f"{label}, {cost_text(found, f'{prefix}cost')}": [
                graph.node(name) for name in found[f"{prefix}path"]
            ]
            for label, prefix in (("learned", ""), ("Dijkstra's", "optimal_"))
            if found[f"{prefix}path"]
        }
        write_graph(graph, f"{found['from']} to {found['to']}", paths, graph.cheapest(), Path(figure))
    listener.result(found, path_text(found))
    return found


def solve(
    topology: ScenarioSource,
    source: str,
    destination: str,
    *,
    rewards: str = "cost",
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    episodes: int | None = None,
    alpha: float | None = None,
    gamma: float | None = None,
    epsilon: float | None = None,
    edges_only: bool = False,
    figure: File | None = None,
    listener: Listener = LOGGER,
) -> dict[str, Any]:
    """Find one path with a central reward matrix and Q-table. Returns all three."""
    keywords.check_ending(figure, "--figure", FIGURE_FORMATS)
    keywords.require_beside({"alpha": alpha, "epsilon": epsilon}, "--episodes", episodes)
    given = {"episodes": episodes, "alpha": alpha, "gamma": gamma, "epsilon": epsilon, "seed": seed}
    settings = keywords.checked_options(
        solver.SolverSettings, {**given, "rewards": rewards.casefold(), "edges_only": edges_only}
    )
    keywords.require_beside(
        {"edges-only": edges_only or None}, "--rewards article", settings.rewards == "article"
    )
    plan = keywords.network_plan(topology, seed, keywords.changes_of(set, directed))
    if not episodes:
        keywords.require_drawn_network(plan, seed)
    network = plan.topology
    listener.notes(network.notes)
    graph = ArcGraph.of(network)
    listener.notes(graph.notes)
    start, finish = graph.node(str(source)), graph.node(str(destination))
    costs, cheapest = np.full((len(graph.names),) * 2, np.inf), graph.cheapest()
    for arc, cost in {**cheapest, **{(node, node): 0 for node in network.self_loops}}.items():
        costs[arc] = cost
    solution = solver.solve(costs, start, finish, settings)
    nodes, best = solution.path, float(graph.best.costs_to(finish)[start])
    if figure:
        from emulator.reports.paths.drawing import write_graph

        paths, q_by_arc = {"path": nodes} if nodes else {}, {arc: solution.q[arc] for arc in cheapest}
        write_graph(graph, f"Q towards {graph.names[finish]}", paths, q_by_arc, Path(figure))
    found = {
        "nodes": graph.names,
        "rewards": _with_nulls(solution.rewards.tolist()),
        "q": _with_nulls(solution.q.tolist()),
        "path": [graph.names[node] for node in nodes] if nodes else None,
        "cost": nodes and round(math.fsum(costs[arc] for arc in pairwise(nodes)), 9),
        "optimal_cost": round(best, 9) if best < math.inf else None,
        "cost_unit": graph.unit,
        **notes_as_json([*network.notes, *graph.notes]),
    }
    listener.result(found, solution_text(found, nodes or [start]))
    return found


def _with_nulls(matrix: list[list[float]]) -> list[list[float | None]]:
    return [[round(value, 9) if value > -math.inf else None for value in row] for row in matrix]
