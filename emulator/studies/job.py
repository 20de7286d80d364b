"""One run as a parcel that any worker can carry out, with no files of its own."""

import hashlib
import json
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from emulator.api import on_new_loop
from emulator.engine.summary import Summary
from emulator.errors import InputError, RunError
from emulator.formats.learned_tables import Tables
from emulator.record.run import Run
from emulator.scenario.loader import load
from emulator.scenario.plan import Plan
from emulator.scenario.resolved import resolved


@dataclass(frozen=True)
class Outcome:
    """A summary, or why there is none. `record` is a run folder's files."""

    summary: Summary | None = None
    error: str | None = None
    record: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """`recorded_as` is the title of the record to make, if one is wanted."""

    scenario: str
    router_file: tuple[str, bytes] | None
    tables: Tables | None
    recorded_as: str | None

    @classmethod
    def of(cls, plan: Plan, recorded_as: str | None = None) -> "Job":
        router, router_file = plan.router, None
        if router.sha256:
            path = Path(sys.modules[router.kind.__module__].__file__ or "")
            router_file = path.name, path.read_bytes()
        return cls(json.dumps(resolved(plan, None)), router_file, router.tables, recorded_as)

    @property
    def seed(self) -> int:
        return int(json.loads(self.scenario)["seed"])

    @cached_property
    def key(self) -> str:
        """Equal only for jobs with the same result, so a stored one is never stale."""
        tables = self.tables.q.tobytes() if self.tables else b""
        return hashlib.sha256(_own_code() + self.scenario.encode() + tables).hexdigest()[:20]


def carry_out(job: Job) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        scenario, router, out = json.loads(job.scenario), None, Path(scratch, "record")
        if job.router_file:
            name, source = job.router_file
            Path(scratch, name).write_bytes(source)
            router = f"{Path(scratch, name)}:{scenario['router']['name']}"
        if job.tables:
            scenario["tables"] = str(Path(scratch, "tables.npz"))
            job.tables.write(Path(scenario["tables"]))

        async def main() -> Summary:
            with Run(load(scenario, router), job.recorded_as or "", out if job.recorded_as else None) as run:
                return await run.play()

        try:
            summary = on_new_loop(main)
        except (InputError, RunError) as error:
            return Outcome(error=str(error).replace(f"{scratch}/", ""))
        return Outcome(summary, record={path.name: path.read_bytes() for path in out.glob("*")})


@cache
def _own_code() -> bytes:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()
