"""`qroute export`."""

from pathlib import Path
from typing import Annotated

import typer

from emulator.cli import common


def export(
    topology: common.TopologyArgument,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="A new .graphml, .csv or .yaml file.")],
    directed: common.DirectedOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
) -> None:
    """Write a network as GraphML, as CSV tables, or as a scenario to edit."""
    from emulator.formats.networks.export import as_graphml, table_files
    from emulator.formats.writing import replacing, write_texts
    from emulator.scenario.resolved import scenario_files

    with common.plain_errors():
        common.check_ending(out, "--out", ("graphml", "csv", "yaml", "yml"))
        plan = common.noted_plan(topology, None, seed, common.overrides(assignments, directed))
        tables, tables_file = None, out.with_suffix(".tables.npz")
        match out.suffix.casefold():
            case ".graphml":
                files = {out: as_graphml(plan.topology.as_it_starts())}
            case ".csv":
                files = table_files(plan.topology.as_it_starts(), out)
            case _:
                tables = plan.router.tables
                files = scenario_files(plan, out, tables_file.name if tables else None)
        written = [*files, tables_file] if tables else list(files)
        for path in written:
            common.require_new(path, "--out")
        write_texts(files)
        if tables:
            with replacing(tables_file) as partial:
                tables.write(partial)
    print(f"Wrote {' and '.join(map(str, written))}.")
