"""`qroute export`."""

from pathlib import Path
from typing import Annotated

import typer

from emulator.cli import common
from emulator.errors import Caveat

_DEMANDS_LEFT_OUT = Caveat(
    "the network's own demands are left out, as no traffic uses them; "
    "--set 'traffic.0={pattern: matrix, load: 0.5}' keeps their proportions"
)


def export(
    topology: common.TopologyArgument,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="A new .graphml, .csv or .yaml file.")],
    directed: common.DirectedOption = None,
    seed: common.SeedOption = None,
    assignments: common.SetOption = None,
) -> None:
    """Write a network as GraphML, as CSV tables, or as a scenario to edit."""
    from emulator.formats.networks.export import as_graphml, table_files
    from emulator.formats.networks.export_losses import export_losses
    from emulator.formats.writing import replacing, write_texts
    from emulator.scenario.names import with_own_groups
    from emulator.scenario.resolved import scenario_files
    from emulator.scenario.traffic.spec import Matrix

    with common.plain_errors():
        common.check_ending(out, "--out", ("graphml", "csv", "yaml", "yml"))
        changes, ending = common.overrides(assignments, directed), out.suffix.casefold()
        tables, tables_file = None, out.with_suffix(".tables.npz")
        if ending in (".graphml", ".csv"):
            plan = common.network_plan(topology, seed, changes)
            common.require_drawn_network(plan, seed)
            network = with_own_groups(plan.scenario.topology, plan.topology)
            first = network.as_it_starts()
            files = table_files(first, out) if ending == ".csv" else {out: as_graphml(first)}
            common.print_notes([*network.notes, *export_losses(network, files)])
        else:
            plan = common.noted_plan(topology, None, seed, changes, sends=False)
            tables = plan.router.tables
            files = scenario_files(plan, out, tables_file.name if tables else None)
            if plan.topology.demands and not any(isinstance(one, Matrix) for one in plan.scenario.traffic):
                common.print_notes([_DEMANDS_LEFT_OUT])
        written = [*files, tables_file] if tables else list(files)
        for path in written:
            common.require_new(path, "--out")
        write_texts(files)
        if tables:
            with replacing(tables_file) as partial:
                tables.write(partial)
    print(f"Wrote {' and '.join(map(str, written))}.")
