"""One run as a parcel that any worker can carry out."""

import hashlib
import pickle
import secrets
import sys
import tempfile
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from emulator.engine.event_loop import on_any_loop
from emulator.engine.measures.summary_types import Summary
from emulator.errors import InputError, RunError
from emulator.formats.learned_tables import Tables
from emulator.network.topology import Topology
from emulator.record.run import Run
from emulator.routers.catalogue import find_router
from emulator.routers.daemons.settings import files_in
from emulator.routers.interface import Router
from emulator.scenario.document import NOWHERE
from emulator.scenario.loader import choose_router
from emulator.scenario.notes import Notes
from emulator.scenario.plan import Plan, make_plan
from emulator.scenario.real_routers import check_machine
from emulator.scenario.resolved import resolved
from emulator.scenario.schema import Scenario
from emulator.scenario.topology.kinds import source_of
from emulator.scenario.traffic.packet_limits import check_packet_limits
from emulator.studies.router_files import RouterFiles, own_code_of

Part = TypeVar("Part")


@dataclass(frozen=True)
class Outcome:
    """A summary, or why there is none. `record` is a run folder's files. If they failed, there is both."""

    summary: Summary | None = None
    error: str | None = None
    record: dict[str, bytes] = field(default_factory=dict)
    is_reusable: bool = True
    # Whether the error came before anything ran, and so is not the router's doing.
    is_refusal: bool = False


@dataclass(frozen=True, eq=False)
class Setup:
    """What many jobs have in common. Its large parts are held once, however many setups have them."""

    scenario: Scenario
    topology: Topology
    tables: Tables | None
    router_files: RouterFiles | None
    # Equal only for setups with the same inputs and source. With a class that was given as such, never equal.
    fingerprint: str
    # A user's code may read anything, so its results may not hold when the fingerprint is the same.
    has_own_code: bool
    # A user's router, for a job that stays in this process. It may have been typed into a notebook.
    router_class: type[Router] | None = None
    keeps_real_time: bool = False

    @classmethod
    def of(cls, plan: Plan, as_class: bool = False) -> "Setup":
        check_packet_limits(plan)
        check_machine(plan)
        given, written, tables = plan.scenario, resolved(plan, None), plan.router.tables
        del written["seed"]
        own_code = own_code_of(plan)
        # What was read from files is in the plan by now, so the scenario need not name them.
        spec = source_of(given.topology).without_files()
        parts = {
            # A daemon's configuration is written only as its digest.
            "router": written["router"] | files_in(plan.router.settings),
            "topology": spec,
            "outages": [],
            "events": _held_once(given.events, (written["events"], own_code)),
            "traffic": [
                _held_once(entry, (as_written, own_code))
                for entry, as_written in zip(given.traffic, written["traffic"], strict=True)
            ],
        }
        topology = _held_once(replace(plan.topology, demands=[], notes=[]), (written["topology"], own_code))
        router_class = plan.router.kind if as_class and plan.router.sha256 else None
        file = plan.router.sha256 and not router_class and sys.modules[plan.router.kind.__module__].__file__
        files = RouterFiles.of(Path(file)) if file else None
        tables_digest = hashlib.sha256(pickle.dumps(tables)).hexdigest()
        unknown = secrets.token_hex() if router_class else None
        return cls(
            given.model_copy(update=parts),
            topology,
            _held_once(tables, tables_digest),
            files,
            digest((versions(), written, files, own_code, tables_digest, unknown)),
            bool(plan.router.sha256 or own_code),
            router_class,
            plan.router.is_real,
        )

    def plan(self, seed: int, scratch: Path | None = None) -> Plan:
        """A user's router cannot be sent to a worker as a class, so it is loaded there from its file."""
        name, files = self.scenario.router["name"], self.router_files
        own = f"{files.path_to_run(scratch)}:{name}" if files else self.router_class
        chosen = find_router(own) if own else None
        scenario, notes = self.scenario.model_copy(update={"seed": seed}), Notes()
        router = replace(choose_router(scenario, chosen, NOWHERE, notes), tables=self.tables)
        return make_plan(scenario, self.topology, router, NOWHERE, notes)


class Amendment(Protocol):
    """What a job changes in its setup's plan. Its `repr` tells it from any other."""

    @property
    def begins_at(self) -> int:
        """Jobs of one family may have a common past up to this time."""

    @property
    def family(self) -> Hashable: ...

    def applied_to(self, plan: Plan) -> Plan: ...


@dataclass(frozen=True)
class Job:
    """`recorded_as` is the title of a record, if one is wanted."""

    setup: Setup
    seed: int
    amendment: Amendment | None = None
    recorded_as: str | None = None

    @classmethod
    def of(cls, plan: Plan, as_class: bool = False) -> "Job":
        return cls(Setup.of(plan, as_class), plan.scenario.seed)

    @cached_property
    def key(self) -> str:
        return digest((self.setup.fingerprint, self.seed, self.amendment))[:20]

    @property
    def begins_at(self) -> int:
        return self.amendment.begins_at if self.amendment else 0

    def amended(self, intact: Plan) -> Plan:
        """Its own plan, from its setup's."""
        return self.amendment.applied_to(intact) if self.amendment else intact

    def failed_with(self, error: InputError | RunError, scratch: Path | None = None) -> Outcome:
        message, files = str(error), self.setup.router_files
        for folder in filter(None, (scratch, files and files.folder)):
            message = message.replace(f"{folder}/", "")
        if isinstance(error, InputError):
            return Outcome(error=message, is_refusal=True)
        return Outcome(error.summary, message)


def carry_out(job: Job) -> Outcome:
    if not (job.recorded_as or job.setup.router_files):
        return _outcome(job, None)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return _outcome(job, Path(scratch))
    except OSError as error:
        return Outcome(error=f"could not write a temporary file: {error.strerror}", is_refusal=True)


def _outcome(job: Job, scratch: Path | None) -> Outcome:
    out = scratch / "record" if scratch and job.recorded_as else None

    async def main() -> Summary:
        plan = job.amended(job.setup.plan(job.seed, scratch))
        with Run(plan, job.recorded_as or "", out) as run:
            return await run.play()

    try:
        summary = on_any_loop(main)
    except (InputError, RunError) as error:
        return job.failed_with(error, scratch)
    record = {path.name: path.read_bytes() for path in out.glob("*")} if out else {}
    kept_time = "daemons" not in summary or summary["daemons"]["kept_time"]
    return Outcome(summary, record=record, is_reusable=kept_time)


class Versions(NamedTuple):
    """numpy draws the traffic, scipy breaks ties between routes, and Python draws the rest."""

    own_code: str
    numpy: str
    scipy: str
    python: tuple[int, int]


@cache
def versions() -> Versions:
    files = sorted(path for kind in ("*.py", "*.npz") for path in Path(__file__).parents[1].rglob(kind))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return Versions(code, version("numpy"), version("scipy"), sys.version_info[:2])


def digest(described: object) -> str:
    return hashlib.sha256(repr(described).encode()).hexdigest()


def _held_once(part: Part, described: object) -> Part:
    """The first of several parts that are described alike."""
    held = _parts_with(digest(described))
    if not held:
        held.append(part)
    first: Part = held[0]
    return first


@lru_cache(maxsize=256)
def _parts_with(digest: str) -> list[Any]:
    return []
