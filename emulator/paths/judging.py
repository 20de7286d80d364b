"""A model's paths beside Dijkstra's."""

import csv
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from emulator.formats.writing import as_spreadsheet_text, replacing
from emulator.network.progress import counted
from emulator.paths.model import Model
from emulator.paths.q_table import is_optimal

_MOST_MISSES = 10


def compare_pair(model: Model, source: int, destination: int) -> dict[str, Any]:
    graph = model.graph
    learned, cost = model.learned_path(source, destination)
    best, arrived = graph.best_path(source, destination), learned[-1] == destination
    return {
        "from": graph.names[source],
        "to": graph.names[destination],
        "path": [graph.names[node] for node in learned] if arrived else None,
        "cost": round(cost, 9) if arrived else None,
        "optimal_path": best and [graph.names[node] for node in best],
        "optimal_cost": best and round(float(graph.best.costs_to(destination)[source]), 9),
    }


def judge(model: Model) -> dict[str, Any]:
    graph, best = model.graph, model.graph.best_costs
    reachable = np.isfinite(best) & ~np.eye(len(best), dtype=bool)
    optimal = reachable & is_optimal(model.table.greedy_costs(model.max_hops), best)
    missed = np.argwhere(reachable & ~optimal)[:_MOST_MISSES].tolist()
    return {
        "nodes": graph.node_count,
        "epochs": model.epochs,
        "converged": model.table.has_converged(model.settings.gamma),
        "pairs_reachable": int(reachable.sum()),
        "pairs_optimal": int(optimal.sum()),
        "mean_optimal_cost": float(best[reachable].mean()),
        "cost_unit": graph.unit,
        "misses": [compare_pair(model, *pair) for pair in missed],
    }


def write_comparison(model: Model, path: Path) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(compare_pair(model, 0, 0))
        count = model.graph.node_count
        for pair in counted("pairs", permutations(range(count), 2), count * (count - 1)):
            found = compare_pair(model, *pair).values()
            cells = (" > ".join(cell) if isinstance(cell, list) else cell for cell in found)
            table.writerow(as_spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in cells)
