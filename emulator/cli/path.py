"""`qroute path`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from emulator.cli import common


def path(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by `train`.")],
    source: common.FromArgument,
    destination: common.ToArgument,
    figure: common.FigureOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Show a model's path between two nodes beside Dijkstra's."""
    from emulator.paths.judging import compare_pair
    from emulator.paths.model import load_model

    with common.plain_errors():
        common.check_ending(figure, "--figure", common.FIGURE_FORMATS)
        model = load_model(model_file)
        graph = model.graph
        found = compare_pair(model, graph.node(source), graph.node(destination))
        if figure:
            from emulator.reports.figure_style import paper_style, save
            from emulator.reports.paths.drawing import draw_graph

            paths = {
                f"{label}, {found[f'{prefix}cost']:g} ms": [
                    graph.node(name) for name in found[f"{prefix}path"]
                ]
                for label, prefix in (("learned", ""), ("Dijkstra's", "optimal_"))
                if found[f"{prefix}path"]
            }
            with paper_style():
                save(draw_graph(graph, f"{found['from']} to {found['to']}", paths, graph.cheapest()), figure)
    if as_json:
        common.print_json(found)
    else:
        print(*_describe(found), sep="\n")


def _describe(found: dict[str, Any]) -> Iterator[str]:
    if found["optimal_path"] is None:
        yield f"{found['to']} cannot be reached from {found['from']}: no path leads there."
        return
    if found["path"] is None:
        yield "Learned   none: the model's choices do not get there. Train it further, or with a gamma of 1."
    else:
        excess = found["cost"] - found["optimal_cost"]
        verdict = f"{excess:g} more" if excess > 1e-6 * found["optimal_cost"] else "optimal"
        yield f"Learned   {' → '.join(found['path'])}  costs {found['cost']:g} ms, {verdict}"
    yield f"Dijkstra  {' → '.join(found['optimal_path'])}  costs {found['optimal_cost']:g} ms"
