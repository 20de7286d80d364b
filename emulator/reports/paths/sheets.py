"""Training, and the paths that come of it, for a person to read."""

from collections.abc import Iterator
from heapq import nlargest
from typing import Any

from emulator.formats.learned_tables import CurvePoint
from emulator.reports.text import Blocks, table

EPISODE_HEADINGS = "Episode    Loss %   Delay ms  Delay, against the scenario's first episode"
_BAR = 30
_MOST_SHOWN_WHOLE = 12


def episode_row(point: CurvePoint, curve: list[CurvePoint]) -> str:
    first = next(one.delay_ms for one in curve if one.scenario == point.scenario)
    bar = "#" * min(round(_BAR * point.delay_ms / first), _BAR + 10) if first and point.delay_ms else ""
    loss = "-" if point.loss is None else f"{100 * point.loss:.2f}"
    delay = "-" if point.delay_ms is None else f"{point.delay_ms:.2f}"
    name = point.scenario if point.scenario.isprintable() else repr(point.scenario)
    return f"{point.episode:7} {loss:>9} {delay:>10}  {bar:{_BAR}}  {name}"


def model_text(verdict: dict[str, Any]) -> Iterator[str]:
    state = "converged" if verdict["converged"] else "not converged"
    nodes, reachable = verdict["nodes"], verdict["pairs_reachable"]
    yield f"{nodes:,} nodes, {verdict['epochs']:,} epochs, {state}"
    yield f"Optimal paths: {verdict['pairs_optimal']:,} of {reachable:,} reachable pairs"
    if unreachable := nodes * (nodes - 1) - reachable:
        yield f"Pairs with no path at all: {unreachable:,}"
    for miss in verdict["misses"]:
        learned = "does not arrive" if miss["cost"] is None else f"costs {miss['cost']:g}"
        yield f"  {miss['from']} to {miss['to']} {learned}; the best costs {miss['optimal_cost']:g}"


def cost_text(found: dict[str, Any], key: str) -> str:
    return f"{_figure(found, key)} {'ms' if found['cost_unit'] == 'ms' else 'by metric'}"


def _figure(found: dict[str, Any], key: str) -> str:
    """A metric may have eight digits, and all of them count."""
    return format(found[key], "g" if found["cost_unit"] == "ms" else ".12g")


def path_text(found: dict[str, Any]) -> Iterator[str]:
    if found["optimal_path"] is None:
        yield f"{found['to']} cannot be reached from {found['from']}: no path leads there."
        return
    if found["path"] is None:
        yield "Learned   none: the model's choices do not get there. Train it further, or with a gamma of 1."
    else:
        excess = found["cost"] - found["optimal_cost"]
        verdict = f"{excess:g} more" if excess > 1e-6 * found["optimal_cost"] else "optimal"
        yield f"Learned   {' → '.join(found['path'])}  costs {cost_text(found, 'cost')}, {verdict}"
    yield f"Dijkstra  {' → '.join(found['optimal_path'])}  costs {cost_text(found, 'optimal_cost')}"


def solution_text(found: dict[str, Any], path: list[int]) -> Blocks:
    names = found["nodes"]
    if len(names) <= _MOST_SHOWN_WHOLE:
        for title, matrix in (("Rewards", found["rewards"]), ("Q", found["q"])):
            rows = [
                [name, *("·" if value is None else f"{value:.5g}" for value in row)]
                for name, row in zip(names, matrix, strict=True)
            ]
            yield from (table([title, *names], rows), "")
    else:
        moves = []
        for node in path[:-1] or path:
            rewards, values = found["rewards"][node], found["q"][node]
            possible = [other for other, q in enumerate(values) if None not in (q, rewards[other])]
            moves += [
                [f"{names[node]} → {names[other]}", f"{rewards[other]:.5g}", f"{values[other]:.5g}"]
                for other in nlargest(3, possible, key=values.__getitem__)
            ]
        yield from (table(["Best moves along the way (--json has all)", "Reward", "Q"], moves), "")
    if found["optimal_cost"] is None:
        yield "No path leads there."
    elif found["path"] is None:
        best = cost_text(found, "optimal_cost")
        yield f"The table's best moves do not get there, though a path of {best} does."
    else:
        cost = cost_text(found, "cost")
        yield f"{' → '.join(found['path'])}  costs {cost} (best {_figure(found, 'optimal_cost')})"
