"""The calls that describe a network, and write it in another format."""

import math
from functools import partial
from pathlib import Path
from typing import Any

from emulator.api import keywords
from emulator.api.keywords import Changes, File
from emulator.api.listener import LOGGER, Listener
from emulator.errors import Caveat
from emulator.formats.networks.export import as_graphml, table_files
from emulator.formats.networks.export_losses import export_losses
from emulator.formats.writing import write_texts
from emulator.network.description import describe
from emulator.reports.network_sheet import network_text
from emulator.scenario.loader import ScenarioSource, load
from emulator.scenario.names import with_own_groups
from emulator.scenario.notes import notes_as_json
from emulator.scenario.resolved import write_scenario
from emulator.scenario.traffic.bound import bound_of, has_unknown_load
from emulator.scenario.traffic.spec import Counters, Matrix

_FOR_THE_BOUND = ("traffic", "history", "duration")
_DEMANDS_LEFT_OUT = Caveat(
    "the network's own demands are left out, as no traffic uses them; "
    "--set 'traffic.0={pattern: matrix, load: 0.5}' keeps their proportions"
)
_NO_CEILING = Caveat("the estimate is written as a matrix, for which `capacity` gives no ceiling")


def inspect(
    topology: ScenarioSource,
    *,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    bound: bool = False,
    links: bool = False,
    listener: Listener = LOGGER,
) -> dict[str, Any]:
    """Describe a network as qroute reads it. The result has every link, whatever `links` says."""
    plan = keywords.network_plan(topology, seed, keywords.changes_of(set, directed), _FOR_THE_BOUND)
    keywords.require_drawn_network(plan, seed)
    network = with_own_groups(plan.scenario.topology, plan.topology)
    facts, found, notes = describe(network), bound_of(plan, always=bound), list(plan.notes)
    facts["groups"] = list(network.groups)
    facts["capacity_bound_pps"] = found.rate if found and found.rate < math.inf else None
    if found is None:
        notes.append("the capacity bound is slow to find on a network this large; --bound asks for it")
    elif found.unreachable_pairs:
        notes.append(
            Caveat(f"pairs with traffic but no path, which the bound leaves out: {found.unreachable_pairs:,}")
        )
    if facts["capacity_bound_pps"] and has_unknown_load(plan):
        notes.append("the capacity bound leaves out transfers that have no `rate` or `load`")
    facts |= notes_as_json(notes)
    listener.result(facts, network_text(facts, links))
    listener.notes(notes)
    return facts


def export(
    topology: ScenarioSource,
    *,
    out: File,
    seed: int | None = None,
    set: Changes | None = None,
    directed: bool | None = None,
    listener: Listener = LOGGER,
) -> list[Path]:
    """Write a network as GraphML, CSV tables or a scenario, by the ending of `out`. Returns the files."""
    out, changes = Path(out), keywords.changes_of(set, directed)
    keywords.check_ending(out, "--out", ("graphml", "csv", "yaml", "yml"))
    ending, require_new = out.suffix.casefold(), partial(keywords.require_new, option="--out")
    if ending in (".graphml", ".csv"):
        plan = keywords.network_plan(topology, seed, changes)
        keywords.require_drawn_network(plan, seed)
        network = with_own_groups(plan.scenario.topology, plan.topology)
        first = network.as_it_starts()
        files = table_files(first, out) if ending == ".csv" else {out: as_graphml(first)}
        listener.notes([*network.notes, *export_losses(network, files)])
        for path in (written := list(files)):
            require_new(path)
        write_texts(files)
    else:
        plan = load(topology, None, seed, changes, sends=False)
        listener.notes(plan.notes)
        if plan.topology.demands and not any(isinstance(one, Matrix) for one in plan.scenario.traffic):
            listener.notes([_DEMANDS_LEFT_OUT])
        if any(isinstance(one, Counters) for one in plan.scenario.traffic):
            listener.notes([_NO_CEILING])
        written = write_scenario(plan, out, require_new)
    listener.show([f"Wrote {' and '.join(map(str, written))}."])
    return written
