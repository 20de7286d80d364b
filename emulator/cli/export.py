"""`qroute export`."""

from os.path import lexists
from pathlib import Path
from typing import Annotated

import typer

from emulator.cli import common
from emulator.errors import InputError, quoted


def export(
    topology: common.TopologyArgument,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="A new .graphml, .csv or .yaml file.")],
    directed: common.DirectedOption = None,
    assignments: common.SetOption = None,
) -> None:
    """Write a network as GraphML, as CSV tables, or as a scenario to edit."""
    from emulator.formats.networks.export import as_graphml, as_tables
    from emulator.formats.networks.spreadsheet import node_tables_of
    from emulator.formats.writing import replacing
    from emulator.scenario.loader import load
    from emulator.scenario.resolved import scenario_files

    with common.plain_errors():
        common.check_ending(out, "--out", ("graphml", "csv", "yaml", "yml"))
        plan = load(topology, overrides=common.overrides(assignments, directed))
        common.print_notes(plan)
        match out.suffix.casefold():
            case ".graphml":
                files = {out: as_graphml(plan.topology)}
            case ".csv":
                files = dict(zip((out, node_tables_of(out)[0]), as_tables(plan.topology), strict=True))
            case _:
                files = scenario_files(plan, out, tables_file=None)
        for path in filter(lexists, files):
            raise InputError(f"{quoted(str(path))} already exists; an export never replaces a file", "--out")
        for path, text in files.items():
            with replacing(path) as partial:
                partial.write_text(text, "utf-8")
    print(f"Wrote {' and '.join(map(str, files))}.")
