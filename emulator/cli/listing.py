"""`qroute list`."""

from collections import defaultdict
from typing import Annotated

import typer

from emulator.cli import common
from emulator.errors import Caveat

_ZOO_IS_TRIMMED = Caveat(
    "TopoHub drops nodes that have no coordinates, so 129 of its 203 topozoo networks are smaller than "
    "published. For a whole one, open the Topology Zoo's own file."
)


def list_all(
    containing: Annotated[
        str, typer.Argument(help="List the named networks that contain this, in full.")
    ] = "",
    as_json: common.JsonOption = False,
) -> None:
    """List the bundled scenarios, the routers and the named networks."""
    from rich.table import Table

    from emulator.formats.networks.named import network_names
    from emulator.routers.catalogue import ROUTERS
    from emulator.scenario.bundled import bundled_scenarios
    from emulator.scenario.document import read_document

    networks = [name for name in network_names() if containing.casefold() in name.casefold()]
    scenarios = {name: read_document(path).data["description"] for name, path in bundled_scenarios().items()}
    routers = {name: kind.__doc__ or "" for name, kind in ROUTERS.items()}
    if as_json:
        common.print_json({"scenarios": list(scenarios), "routers": list(routers), "networks": networks})
        return
    if containing:
        print("\n".join(networks) or f"No network's name contains {containing!r}.")
        if any(name.startswith("topozoo/") for name in networks):
            common.print_notes([_ZOO_IS_TRIMMED])
        return

    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(no_wrap=True)
    sections = {"Scenarios": scenarios, "Routers": routers, "Networks": _collections(networks)}
    for title, entries in sections.items():
        table.add_row(title, style="bold")
        for name, description in entries.items():
            table.add_row(f"  {name}", description)
        table.add_row()
    searching = f"`qroute list geant` searches all {len(networks)} networks by name."
    common.console().print(table, searching, _ZOO_IS_TRIMMED, sep="\n")


def _collections(networks: list[str]) -> dict[str, str]:
    members = defaultdict(list)
    for name in networks:
        members[name.split("/")[0]].append(name)
    return {
        f"{collection}/…": f"{len(names)}, such as {names[0]} and {names[len(names) // 3]}"
        for collection, names in members.items()
    }
