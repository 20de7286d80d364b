"""The commands that study routers and failures."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import emulator
from emulator.cli import completion, options
from emulator.cli.terminal import CHECK_FAILED, RUN_FAILED, assignments, shell
from emulator.errors import InputError


def compare(
    scenario: options.ScenarioArgument,
    routers: Annotated[
        str, Option(help="Routers, with commas between them.", autocompletion=completion.routers)
    ],
    seeds: Annotated[int, Option(min=1, help="How many seeds, counting up from the scenario's.")] = 1,
    vary: Annotated[list[str] | None, Option(metavar="KEY=A,B", help="Try each value. Repeatable.")] = None,
    seed: options.SeedOption = None,
    set: options.SetOption = None,
    directed: options.DirectedOption = None,
    tables: options.TablesOption = None,
    frozen: options.FrozenOption = False,
    out: options.StudyOption = None,
    resume: options.ResumeOption = False,
    figures: options.FiguresOption = "",
    log_loss: options.LogLossOption = False,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Run several routers on the same packets and faults, over seeds and settings."""
    if shell(_compare, locals())["failures"]:
        raise Exit(RUN_FAILED)


def _compare(vary: list[str] | None, **keywords: Any) -> dict[str, Any]:
    if len(given := assignments(vary)) < len(vary or []):
        raise InputError("a key is given twice; list all its values in one, with commas between", "--vary")
    # A comma inside brackets belongs to its value.
    varied = {
        key: [value.strip() for value in re.split(r",(?![^\[{]*[\]}])", values)]
        for key, values in given.items()
    }
    return emulator.compare(vary=varied, **keywords)


def whatif(
    scenario: options.ScenarioArgument,
    only: options.OnlyOption = "links,nodes,groups",
    pairs: options.PairsOption = False,
    at: Annotated[
        str | None,
        Option("--fail-at", metavar="TIME", help="When. Default: early, and at the traffic's peak."),
    ] = None,
    search: Annotated[
        int | None,
        Option(metavar="RUNS", help="Instead, try up to so many sequences of faults, until one breaks it."),
    ] = None,
    faults: Annotated[
        str | None,
        Option(help="What a search tries. Default: cuts,drains,crashes,one-way,silent,degrades,flaps."),
    ] = None,
    at_once: Annotated[
        int | None, Option(metavar="N", help="The most that a search has down at once. Default 2.")
    ] = None,
    partitions: Annotated[bool, Option("--partitions", help="A search may cut the network apart.")] = False,
    repaired: Annotated[
        bool, Option("--repaired", help="A search repairs every fault, and judges only what comes after.")
    ] = False,
    router: options.RouterOption = None,
    seed: options.SeedOption = None,
    set: options.SetOption = None,
    directed: options.DirectedOption = None,
    tables: options.TablesOption = None,
    frozen: options.FrozenOption = False,
    out: options.StudyOption = None,
    resume: options.ResumeOption = False,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Fail each link, node and risk group in turn, and rank the damage; or search for faults that break it.

    The router is link-state, unless --router or the scenario names another.
    """
    result = shell(emulator.whatif, locals())
    if search is None:
        _require_ok(result)
    elif result["found"]:
        raise Exit(CHECK_FAILED)


def capacity(
    scenario: options.ScenarioArgument,
    only: Annotated[str, Option(help="What to fail, or `none`.")] = "links,nodes,groups",
    pairs: options.PairsOption = False,
    limit: Annotated[
        str | None, Option("--limit", metavar="SHARE", help="The fullest that a link may be, such as 80%.")
    ] = None,
    against: Annotated[
        str | None,
        Option("--against", metavar="BEFORE", help="Fail only on what is worse than in this scenario."),
    ] = None,
    upgrade: Annotated[
        Path | None,
        Option("--upgrade", metavar="FILE", help="Enlarge circuits to keep the limit, and write a new .csv."),
    ] = None,
    step: Annotated[
        str | None, Option("--step", metavar="RATE", help="What an upgrade adds at a time, such as 100Gbps.")
    ] = None,
    availability: Annotated[
        bool, Option("--availability", help="Find each demand's availability, from MTBF and MTTR.")
    ] = False,
    lp: Annotated[
        bool | None,
        Option(
            "--lp/--no-lp",
            help="Find each case's best possible utilisation. Default: of single failures, if quick.",
            show_default=False,
        ),
    ] = None,
    better_metrics: Annotated[
        Path | None,
        Option(
            "--better-metrics", metavar="FILE", help="Search for metrics, and write the links as a new .csv."
        ),
    ] = None,
    seed: options.SeedOption = None,
    set: options.SetOption = None,
    directed: options.DirectedOption = None,
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="Write CSV tables and a page in this new folder.")
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Find which failure overloads which link, with no packets.

    Demands follow the metrics with ECMP, intact and with each link, node and risk group down.
    """
    if not shell(emulator.capacity, locals()).is_ok:
        raise Exit(CHECK_FAILED)


def _require_ok(found: dict[str, Any]) -> None:
    every = [found["baseline"], *found["cases"]]
    if not all(case["ok"] for case in every):
        raise Exit(RUN_FAILED if any(case.get("error") for case in every) else CHECK_FAILED)
