"""One run as a parcel that any worker can carry out."""

import hashlib
import json
import secrets
import sys
import tempfile
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from emulator.api import on_new_loop
from emulator.engine.summary import Summary
from emulator.errors import InputError, RunError
from emulator.formats.learned_tables import Tables
from emulator.record.run import Run
from emulator.scenario.amend import with_failures
from emulator.scenario.loader import load
from emulator.scenario.plan import Plan
from emulator.scenario.resolved import resolved
from emulator.studies.router_files import RouterFiles

Part = TypeVar("Part", str, bytes)


@dataclass(frozen=True)
class Outcome:
    """A summary, or why there is none. `record` is a run folder's files. If they failed, there is both."""

    summary: Summary | None = None
    error: str | None = None
    record: dict[str, bytes] = field(default_factory=dict)
    is_reusable: bool = True


@dataclass(frozen=True, eq=False)
class Setup:
    """What many jobs have in common. Its large parts are held once, however many setups have them."""

    settings: dict[str, Any]
    as_json: dict[str, str]
    router_files: RouterFiles | None
    tables: bytes

    @classmethod
    def of(cls, plan: Plan) -> "Setup":
        router, settings = plan.router, resolved(plan, None)
        del settings["seed"]
        for entry in settings["traffic"]:
            entry.update({key: _held_once(entry[key]) for key in ("matrix", "trace") if key in entry})
        as_json = {key: _held_once(json.dumps(settings.pop(key))) for key in ("topology", "events")}
        file = router.sha256 and sys.modules[router.kind.__module__].__file__
        tables = _held_once(_as_file(router.tables)) if router.tables else b""
        return cls(settings, as_json, RouterFiles.of(Path(file)) if file else None, tables)

    @cached_property
    def fingerprint(self) -> str:
        """Equal only for setups with the same results. Where that cannot be known, never equal."""
        files = self.router_files
        if files and not files.is_self_contained:
            return secrets.token_hex()
        described = (versions(), self.settings, self.as_json, files and files.sources)
        return hashlib.sha256(repr(described).encode() + self.tables).hexdigest()

    def plan(self, seed: int, scratch: Path) -> Plan:
        scenario = self.settings | {key: json.loads(text) for key, text in self.as_json.items()}
        if self.tables:
            scenario["tables"] = scratch / "tables.npz"
            scenario["tables"].write_bytes(self.tables)
        files = self.router_files
        router = f"{files.path_to_run(scratch)}:{scenario['router']['name']}" if files else None
        return load(scenario, router, seed)


@dataclass(frozen=True)
class Job:
    """`failures` are events' verbs with their targets. `recorded_as` is the title of a record, if wanted."""

    setup: Setup
    seed: int
    failures: tuple[tuple[str, str], ...] = ()
    fail_at: int = 0
    recorded_as: str | None = None

    @classmethod
    def of(cls, plan: Plan) -> "Job":
        return cls(Setup.of(plan), plan.scenario.seed)

    @cached_property
    def key(self) -> str:
        described = (self.setup.fingerprint, self.seed, self.failures, self.fail_at)
        return hashlib.sha256(repr(described).encode()).hexdigest()[:20]


def carry_out(job: Job) -> Outcome:
    try:
        with tempfile.TemporaryDirectory() as scratch:
            outcome = _outcome(job, Path(scratch))
    except OSError as error:
        return Outcome(error=f"could not write a temporary file: {error.strerror}")
    for folder in (scratch, job.setup.router_files and job.setup.router_files.folder):
        if outcome.error and folder:
            outcome = replace(outcome, error=outcome.error.replace(f"{folder}/", ""))
    return outcome


def _outcome(job: Job, scratch: Path) -> Outcome:
    out = scratch / "record"

    async def main() -> Summary:
        plan = job.setup.plan(job.seed, scratch)
        if job.failures:
            plan = with_failures(plan, job.failures, job.fail_at)
        with Run(plan, job.recorded_as or "", out if job.recorded_as else None) as run:
            return await run.play()

    try:
        summary = on_new_loop(main)
    except InputError as error:
        return Outcome(error=str(error))
    except RunError as error:
        return Outcome(error.summary, str(error))
    return Outcome(summary, record={path.name: path.read_bytes() for path in out.glob("*")})


class Versions(NamedTuple):
    """numpy draws the traffic, scipy breaks ties between routes, and Python draws the rest."""

    own_code: str
    numpy: str
    scipy: str
    python: tuple[int, int]


@cache
def versions() -> Versions:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return Versions(code, version("numpy"), version("scipy"), sys.version_info[:2])


@lru_cache(maxsize=64)
def _held_once(part: Part) -> Part:
    """The cache answers with the first of several equal values."""
    return part


def _as_file(tables: Tables) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        tables.write(path := Path(scratch, "tables.npz"))
        return path.read_bytes()
