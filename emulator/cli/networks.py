"""The commands that find and convert networks."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import emulator
from emulator.cli import options
from emulator.cli.terminal import Terminal, shell
from emulator.errors import Caveat

_ZOO_IS_TRIMMED = Caveat(
    "TopoHub drops nodes that have no coordinates, so 129 of its 203 topozoo networks are smaller than "
    "published. For a whole one, open the Topology Zoo's own file."
)


def list_all(
    containing: Annotated[str, Argument(help="List the named networks that contain this, in full.")] = "",
    as_json: options.JsonOption = False,
) -> None:
    """List the bundled scenarios, the routers and the named networks."""
    from rich.text import Text

    from emulator.formats.networks.named import network_names
    from emulator.reports.network_sheet import catalogue_table
    from emulator.routers.catalogue import BUILT_IN
    from emulator.scenario.bundled import bundled_scenarios
    from emulator.scenario.document import read_document

    networks = [name for name in network_names() if containing.casefold() in name.casefold()]
    scenarios = {name: read_document(path).data["description"] for name, path in bundled_scenarios().items()}
    routers = {name: kind.__doc__ or "" for name, kind in BUILT_IN.items()}
    found = {"scenarios": list(scenarios), "routers": list(routers), "networks": networks}
    terminal = Terminal(as_json)
    if containing:
        terminal.result(found, networks or [f"No network's name contains {containing!r}."])
        if not as_json and any(name.startswith("topozoo/") for name in networks):
            terminal.notes([_ZOO_IS_TRIMMED])
    else:
        searching = f"`qroute list geant` searches all {len(networks)} networks by name."
        terminal.result(
            found, [catalogue_table(scenarios, routers, networks), Text(searching), Text(_ZOO_IS_TRIMMED)]
        )


def inspect(
    topology: options.TopologyArgument,
    directed: options.DirectedOption = None,
    seed: options.SeedOption = None,
    set: options.SetOption = None,
    bound: Annotated[bool, Option("--bound", help="Find the capacity bound even if that is slow.")] = False,
    links: Annotated[
        bool, Option("--links", help="List every link, and where its values came from.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Describe a network as qroute reads it."""
    shell(emulator.inspect, locals())


def export(
    topology: options.TopologyArgument,
    out: Annotated[Path, Option("--out", metavar="FILE", help="A new .graphml, .csv or .yaml file.")],
    directed: options.DirectedOption = None,
    seed: options.SeedOption = None,
    set: options.SetOption = None,
) -> None:
    """Write a network as GraphML, as CSV tables, or as a scenario to edit."""
    shell(emulator.export, locals())


def schema() -> None:
    """Print the JSON Schema of scenario files, for an editor."""
    from emulator.scenario.json_schema import scenario_schema

    Terminal(as_json=True).result(scenario_schema(), ())
