"""From whatever names a scenario, plus the caller's overrides, to a plan."""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from os.path import exists, isdir
from pathlib import Path
from typing import Any

from emulator.errors import Caveat, InputError, located, quoted
from emulator.formats.learned_tables import read_tables
from emulator.formats.networks.node_link import NetworkxGraph
from emulator.formats.networks.sources import is_source, not_found, unreadable
from emulator.formats.tables.columns import stating
from emulator.formats.text import file_of
from emulator.formats.user_files import names_a_file
from emulator.formats.yaml_reader import read_value
from emulator.network.garbage import collecting_seldom
from emulator.network.packet import REFERENCE_SIZE
from emulator.network.progress import progress
from emulator.network.topology import Topology
from emulator.network.units import NEVER, PERIOD
from emulator.routers.catalogue import DEFAULT_ROUTER, NamedRouter, built_in, canonical, find_router
from emulator.routers.daemons.settings import OF_THE_CALLER, Configuration
from emulator.routers.interface import Router
from emulator.scenario.blanks import check_drains, check_links, check_unit
from emulator.scenario.bundled import bundled_scenarios
from emulator.scenario.document import Document, option_of, read_document
from emulator.scenario.faults.events import SetMetric
from emulator.scenario.history.files import demand_sheet, with_history
from emulator.scenario.idle_settings import check_effects, check_meanings
from emulator.scenario.notes import Notes, PastTheEnd, as_recorded, with_recorded
from emulator.scenario.plan import Plan, RouterChoice, check_within, links_have_metrics, make_plan
from emulator.scenario.real_routers import real_router_notes
from emulator.scenario.schema import Scenario
from emulator.scenario.starting_state import check_freezes, starting_from
from emulator.scenario.topology.disciplines import changed_discipline, changed_files
from emulator.scenario.topology.generators import GENERATORS
from emulator.scenario.topology.kinds import source_of
from emulator.scenario.traffic.tcp.sizes import with_size_tables
from emulator.transport.catalogue import from_file

ScenarioSource = str | os.PathLike[str] | Mapping[str, Any] | NetworkxGraph

_FILE_KEY = re.compile(
    r"tables|topology(\.source|\.node_table|\.circuits|\.schedule|\.constellation\.(tle|stations))?|outages(\.\d+)?|traffic\.\d+\.(matrix|trace|counters|bytes\.table)",
    re.I,
)
METRIC_ROUTER = "link-state"
LIGHT_RATE = 500.0
LIGHT_SHARE_OF_SLOWEST_LINK = 0.25


@progress("reading the scenario")
@collecting_seldom()
def load(
    source: ScenarioSource,
    router: str | type[Router] | None = None,
    seed: int | None = None,
    overrides: Mapping[str, object] | None = None,
    default_router: str | None = None,
    trains: bool = False,
    sends: bool = True,
    plans_capacity: bool = False,
    has_programs: bool = False,
    is_variant: bool = False,
) -> Plan:
    """`overrides` maps dotted keys to new values; text is read as YAML, as `--set` does.

    `default_router` is for a scenario that says nothing of its router, and has no tables for a learner.
    Without it a network that has metrics is routed by them, unless the caller `trains` a learner.
    A caller that `sends` nothing may have links whose capacity or metric is blank.
    One that `plans_capacity` is warned of traffic that nobody gave, as that says little of it.
    One that `has_programs` adds their traffic.
    If it `is_variant` of a study, the caller refuses the settings that have no effect.
    """
    overrides = overrides or {}
    check_one_seed(seed, overrides)
    document, folder, is_bare = _open(source)
    _expand_shorthand(document)
    with located("--router"):
        chosen = None if router is None else find_router(router)
    is_changed = bool(overrides) or seed is not None
    unused: list[Caveat] = []
    if chosen and _stated_router(document) != canonical(chosen.name) and not _is_meant_for(chosen, document):
        unused = [_not_given_to(chosen, key) for key in _nameless_settings(document)]
        # A name is one of the signs that qroute wrote the file.
        document.set(["router"], {"name": chosen.name} if _router_name(document) else {}, "--router")
        is_changed = True
    stated_duration = _get(document.data, "duration")
    has_router = chosen or _get(document.data, "router")
    for key, value in overrides.items():
        _check_not_replaced(key, overrides)
        _override(document, key, value)
    if chosen and _router_name(document) and _stated_router(document) != canonical(chosen.name):
        cause = f"the router is {chosen.name} here, so another cannot be named as well"
        raise InputError(cause, document.where(("router", "name")))
    if seed is not None:
        document.set(["seed"], seed, "--seed")

    scenario = written = document.validate(Scenario, document.data)
    with stating(written.columns) as stated:
        network = source_of(scenario.topology)
        topology = network.build(scenario.seed, folder, document, written.is_written_out)
        scenario, notes = scenario.model_copy(update={"topology": network.spec}), Notes(topology.notes)
        if is_bare:
            scenario = written = _with_bare_traffic(written, topology, document, overrides, notes)
            if plans_capacity and _is_made_up(scenario, overrides):
                notes.add(Caveat("no demands are given, so this is for light traffic between all the nodes"))
        scenario = _with_scaled_events(with_size_tables(scenario, folder, document, notes), document)
        scenario, read = with_history(scenario, topology, folder, document, notes)
    notes.add(*unused, *check_meanings(written.columns, stated, document))
    is_named = chosen or _get(scenario.router, "name")
    if default_router and not (is_named or has_router or scenario.tables):
        chosen = built_in(default_router)
    # Settings, tables and freezing with no name are the default learner's.
    is_open = not (is_named or chosen or scenario.router or scenario.tables or scenario.frozen or trains)
    has_metrics = links_have_metrics(scenario, topology)
    if is_open and (has_metrics or any(isinstance(event, SetMetric) for event in scenario.events)):
        chosen = built_in(METRIC_ROUTER)
        notes.add(f"the network has metrics and no router is named, so {METRIC_ROUTER} routes by them")
    choice = choose_router(scenario, chosen, document, notes)
    if scenario.tables:
        with document.at("tables"):
            choice = starting_from(choice, read_tables(folder / scenario.tables), topology)
    if scenario.frozen:
        with document.at("frozen"):
            check_freezes(choice)
    by_metrics = choice.kind.follows_metrics or bool(choice.sha256)
    if has_metrics and not by_metrics:
        ignored = f"{choice.name} does not go by the links' metrics; {METRIC_ROUTER} does"
        notes.add(ignored if is_named or trains else Caveat(ignored))
    if sends:
        check_links(written, topology, document, by_metrics)
    _check_starts(scenario, stated_duration if written.is_written_out else None, document)
    plan = make_plan(scenario, topology, choice, document, notes)
    if sends:
        plan = replace(plan, notes=(*plan.notes, *real_router_notes(plan)))
        check_unit(plan)
        check_drains(plan)
    idle = check_effects(written, plan, read, document, overrides, trains, has_programs, is_variant)
    idle += changed_files(plan.every_link)
    fresh = [note for note in (*plan.notes, *idle) if not _is_of_early_end(note, written, overrides)]
    return replace(plan, notes=tuple(with_recorded(fresh, written.notes, is_changed)))


def check_one_seed(seed: int | None, overrides: Mapping[str, object]) -> None:
    if seed is not None and str(overrides.get("seed", seed)) != str(seed):
        raise InputError("the option `seed` gives another; keep one of them", "--set seed")


def stated_in(source: ScenarioSource, key: str) -> Any:
    """The value at the top level of a scenario, as it is written."""
    return _get(_open(source)[0].data, key)


def _check_starts(scenario: Scenario, recorded_duration: object, document: Document) -> None:
    """Only the record of a run that ended early may hold an entry that never began."""
    with document.at("duration"):
        recorded_end = PERIOD.parse(recorded_duration) if recorded_duration else NEVER
    for index, entry in enumerate(scenario.traffic):
        where = document.where(("traffic", index, "start"))
        if entry.start <= recorded_end or where.startswith("--"):
            with located(where):
                check_within(entry.start, scenario)


def _is_of_early_end(note: str, written: Scenario, overrides: Mapping[str, object]) -> bool:
    """The record of a run that ended early keeps the rows that were still to come. That is no slip."""
    if not isinstance(note, PastTheEnd) or "notes" not in written.model_fields_set:
        return False
    is_retimed = any(key.casefold().startswith(("duration", "traffic", "history")) for key in overrides)
    return not is_retimed and as_recorded(note) not in written.notes


def _with_scaled_events(scenario: Scenario, document: Document) -> Scenario:
    events = []
    for index, event in enumerate(scenario.events):
        with document.at("events", index):
            events.append(event.scaled(scenario.topology.scale_bandwidth))
    return scenario.model_copy(update={"events": events})


def choose_router(
    scenario: Scenario, chosen: NamedRouter | None, document: Document, notes: Notes
) -> RouterChoice:
    name, recorded = str(_get(scenario.router, "name") or DEFAULT_ROUTER), _get(scenario.router, "sha256")
    with document.at("router", "name"):
        if recorded and not chosen:
            raise InputError(f"this ran with your own router {quoted(name)}; pass its file with --router")
        chosen = chosen or built_in(name)
    if recorded and recorded != chosen.sha256:
        notes.add(Caveat(f"the file of the router {chosen.name} has changed since this was recorded"))
    given = {key: value for key, value in scenario.router.items() if key.casefold() not in ("name", "sha256")}
    if _get(given, "preset") is None:
        usual = source_of(scenario.topology).usual_settings(chosen.kind).items()
        given = {key: value for key, value in usual if _get(given, key) is None} | given
    settings = document.validate(chosen.kind.Settings, given, "router")
    return RouterChoice(chosen.name, chosen.kind, settings, chosen.sha256)


def _open(source: ScenarioSource) -> tuple[Document, Path, bool]:
    """The document, the folder that its files are relative to, and whether it stands for a bare topology."""
    if isinstance(source, Mapping):
        return Document(dict(source), "scenario"), Path(), False
    traffic = [{"pattern": "uniform", "rate": LIGHT_RATE}]
    if isinstance(source, NetworkxGraph):
        return Document({"topology": {"source": source}, "traffic": traffic}, "graph"), Path(), True
    name = os.fspath(source)
    if generated := _generator_named(name):
        return Document({"topology": {"generate": generated}, "traffic": traffic}, name), Path(), True
    if is_source(name):
        data = {"topology": {"source": name}, "traffic": traffic}
        return Document(data, name, {("topology",): ""}), Path(), True
    if exists(Path(name, "scenario.yaml")):
        name = str(Path(name, "scenario.yaml"))
    path = Path(name) if exists(name) and not isdir(name) else bundled_scenarios().get(name.casefold())
    if path is None:
        raise not_found(name, Path(), bundled_scenarios())
    if path.suffix.casefold() not in ("", ".yaml", ".yml", ".json"):
        raise unreadable(path)
    return read_document(path), path.parent, False


def _generator_named(name: str) -> dict[str, str] | None:
    """As in sparse:nodes=50,out_degree=3."""
    kind, colon, options = name.partition(":")
    if not colon or kind.casefold() not in GENERATORS or exists(name):
        return None
    pairs = [option.partition("=") for option in options.split(",") if option]
    if not all(value for _, _, value in pairs):
        raise InputError(f"expected options such as {kind}:nodes=50,seed=2, not {quoted(options)}")
    return {"kind": kind, **{key.strip(): value for key, _, value in pairs}}


def _with_bare_traffic(
    scenario: Scenario, topology: Topology, document: Document, overrides: Mapping[str, object], notes: Notes
) -> Scenario:
    """A network with no scenario carries its own demands, or else light traffic between all its nodes."""
    changes = {key: value for key, value in overrides.items() if key.casefold().startswith("traffic")}
    if any(re.fullmatch(r"traffic(\.\d+(\.pattern)?)?", key, re.I) for key in changes):
        return scenario
    slowest = min((link.bandwidth for link in topology.links), default=float("inf"))
    light = min(LIGHT_RATE, LIGHT_SHARE_OF_SLOWEST_LINK * slowest / (8 * REFERENCE_SIZE))
    entry: dict[str, object] = {"pattern": "uniform", "rate": LIGHT_RATE if changes else light}
    if topology.demands or demand_sheet(scenario, Path()):
        entry = {"pattern": "matrix"}
        has_volume = any(key.casefold().endswith((".rate", ".load", ".unit")) for key in changes)
        if not (has_volume or all(demand.unit for demand in topology.demands)):
            entry["rate"] = light
            guess = f"the network's demands state no unit, so they come to {light:g} packets a second"
            notes.add(Caveat(guess))
    document.data["traffic"] = [entry]
    for key, value in changes.items():
        _override(document, key, value)
    return document.validate(Scenario, document.data)


def _is_made_up(bare: Scenario, overrides: Mapping[str, object]) -> bool:
    is_changed = any(key.casefold().startswith("traffic") for key in overrides)
    return not is_changed and bare.traffic[0].pattern == "uniform"


def _expand_shorthand(document: Document) -> None:
    for section, main_key in (("router", "name"), ("topology", "source")):
        for key, value in document.data.items():
            if str(key).casefold() == section and isinstance(value, str | os.PathLike | NetworkxGraph):
                with document.at(key):
                    generated = section == "topology" and isinstance(value, str) and _generator_named(value)
                document.data[key] = {"generate": generated} if generated else {main_key: value}


def _router_name(document: Document) -> object:
    section = _get(document.data, "router")
    return isinstance(section, Mapping) and _get(section, "name")


def _nameless_settings(document: Document) -> list[str]:
    section = _get(document.data, "router")
    return [*map(str, section)] if isinstance(section, Mapping) and not _router_name(document) else []


def _is_meant_for(chosen: NamedRouter, document: Document) -> bool:
    """Settings under no name are the default router's, unless only the chosen one has them all."""
    keys = {key.casefold() for key in _nameless_settings(document)}
    its, usual = (one.kind.Settings.model_fields.keys() for one in (chosen, built_in(DEFAULT_ROUTER)))
    return keys <= its and not keys <= usual


def _not_given_to(chosen: NamedRouter, key: str) -> Caveat:
    return Caveat(f"{chosen.name} is not given `router.{key}`, as the scenario does not name that router")


def _stated_router(document: Document) -> str | None:
    """None if there is no `router` section."""
    section = _get(document.data, "router")
    return canonical(str(_get(section, "name") or DEFAULT_ROUTER)) if isinstance(section, Mapping) else None


def _check_not_replaced(key: str, overrides: Mapping[str, object]) -> None:
    """A key that sets a whole section undoes those inside it that came before."""
    for earlier in takewhile(lambda one: one != key, overrides):
        if earlier.casefold().startswith(f"{key.casefold()}."):
            cause = f"it has no effect, as {key} then replaces it; put that first"
            raise InputError(cause, option_of(earlier))


def _override(document: Document, key: str, value: object) -> None:
    option = option_of(key)
    is_condition = key.casefold().startswith("expect.")
    with located(option):
        if re.fullmatch(rf"(?is)router\.({'|'.join(OF_THE_CALLER)})(\..+)?", key):
            document.set(key.split(".", 2), Configuration.read(value), option)
            return
        # A file that the caller names is relative to the caller, not to the scenario.
        if re.fullmatch(r"(?i)traffic\.\d+\.tcp", key) and isinstance(value, str) and names_a_file(value):
            value = from_file(value)
        elif match := re.fullmatch(r"(?i)((?:topology|events)\..*\.discipline)((?:\..+)?)", key):
            key = match[1]
            value = changed_discipline(document.get(key.split(".")), match[2].split(".")[1:], value)
        elif isinstance(value, os.PathLike) or (
            isinstance(value, str)
            and _FILE_KEY.fullmatch(key)
            and (exists(file_of(Path(value))) or glob.glob(value))
        ):
            value = os.path.abspath(value)
        elif isinstance(value, str) and not (is_condition and value.lstrip().startswith((">", "!"))):
            value = read_value(value)
        document.set(key.split(".", 1 if is_condition else -1), value, option)
        # An entry has a rate or a load, so setting one replaces the other.
        if value is not None and (match := re.fullmatch(r"(traffic)\.(\d+)\.(rate|load)", key.casefold())):
            document.set([match[1], match[2], "load" if match[3] == "rate" else "rate"], None, option)
    _expand_shorthand(document)


def _get(mapping: Mapping[str, Any], wanted: str) -> Any:
    return next((value for key, value in mapping.items() if str(key).casefold() == wanted), None)
