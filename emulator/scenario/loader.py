"""From whatever names a scenario, plus the caller's overrides, to a plan."""

import os
from collections.abc import Mapping
from os.path import isfile
from pathlib import Path
from typing import Any

from emulator.errors import InputError, located, quoted
from emulator.formats.sources import is_source, not_found
from emulator.network.packet import REFERENCE_SIZE
from emulator.routers.catalogue import DEFAULT_ROUTER, built_in, find_router
from emulator.routers.interface import Router
from emulator.scenario.bundled import bundled_scenarios
from emulator.scenario.document import Document
from emulator.scenario.plan import Plan, RouterChoice, make_plan
from emulator.scenario.schema import Scenario
from emulator.scenario.yaml_reader import read_document, read_value

ScenarioSource = str | os.PathLike[str] | Mapping[str, Any]

LIGHT_RATE = 500.0
LIGHT_SHARE_OF_SLOWEST_LINK = 0.25


def load(
    source: ScenarioSource,
    router: str | type[Router] | None = None,
    seed: int | None = None,
    overrides: Mapping[str, object] | None = None,
) -> Plan:
    """`overrides` maps dotted keys to new values; text is read as YAML, as `--set` does."""
    document, folder, is_bare = _open(source)
    _expand_shorthand(document)
    with located("--router"):
        chosen = None if router is None else find_router(router)
    if chosen and not _is_same_router(document, chosen.name):
        document.set(["router"], {}, "--router")
    for key, value in (overrides or {}).items():
        _override(document, key, value)
    if seed is not None:
        document.set(["seed"], seed, "--seed")

    scenario = document.validate(Scenario, document.data)
    settings = {key: value for key, value in scenario.router.items() if key.casefold() != "name"}
    with document.at("router", "name"):
        chosen = chosen or built_in(str(_get(scenario.router, "name") or DEFAULT_ROUTER))
    choice = RouterChoice(
        chosen.name, chosen.kind, document.validate(chosen.kind.Settings, settings, "router")
    )
    plan = make_plan(scenario, choice, folder, document)
    if is_bare and not any(key.casefold().startswith("traffic") for key in overrides or {}):
        return make_plan(_lightened(plan), choice, folder, document)
    return plan


def _open(source: ScenarioSource) -> tuple[Document, Path, bool]:
    """The document, the folder that its files are relative to, and whether it stands for a bare topology."""
    if isinstance(source, Mapping):
        return Document(dict(source), "scenario"), Path(), False
    name = os.fspath(source)
    if is_source(name, Path()):
        traffic = [{"pattern": "uniform", "rate": LIGHT_RATE}]
        data = {"topology": {"source": name}, "traffic": traffic}
        return Document(data, name, {("topology",): ""}), Path(), True
    path = Path(name) if isfile(name) else bundled_scenarios().get(name.casefold())
    if path is None:
        raise not_found(name, Path(), bundled_scenarios())
    if path.suffix.casefold() not in ("", ".yaml", ".yml", ".json"):
        raise InputError(f"cannot read {quoted(name)}: scenarios end in .yaml, and edge lists in .csv")
    return read_document(path), path.parent, False


def _lightened(plan: Plan) -> Scenario:
    slowest = min((link.bandwidth for link in plan.topology.links), default=float("inf"))
    rate = min(LIGHT_RATE, LIGHT_SHARE_OF_SLOWEST_LINK * slowest / (8 * REFERENCE_SIZE))
    return plan.scenario.model_copy(
        update={"traffic": [plan.scenario.traffic[0].model_copy(update={"rate": rate})]}
    )


def _expand_shorthand(document: Document) -> None:
    for section, main_key in (("router", "name"), ("topology", "source")):
        for key, value in document.data.items():
            if str(key).casefold() == section and isinstance(value, str | os.PathLike):
                document.data[key] = {main_key: os.fspath(value)}


def _is_same_router(document: Document, name: str) -> bool:
    section = _get(document.data, "router")
    return isinstance(section, Mapping) and str(_get(section, "name") or DEFAULT_ROUTER).casefold() == name


def _override(document: Document, key: str, value: object) -> None:
    option = f"--set {key if key.isprintable() else quoted(key)}"
    is_condition = key.casefold().startswith("expect.")
    with located(option):
        if isinstance(value, str) and not (is_condition and value.lstrip().startswith((">", "!"))):
            value = read_value(value)
        document.set(key.split(".", 1 if is_condition else -1), value, option)
    _expand_shorthand(document)


def _get(mapping: Mapping[str, Any], wanted: str) -> Any:
    return next((value for key, value in mapping.items() if str(key).casefold() == wanted), None)
