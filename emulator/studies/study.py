"""Running many jobs, keeping each result as it comes so that an interrupted study can resume."""

import json
import os
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from emulator.errors import InputError, quoted
from emulator.formats.writing import replacing
from emulator.network.limits import check_count
from emulator.studies.job import Job, Outcome
from emulator.studies.workers import on_cluster, on_processes

MOST_RUNS = 20_000
_MARK = "study.json"


class Study:
    def __init__(
        self, out: Path | None = None, workers: int | None = None, scheduler: str | None = None
    ) -> None:
        if (
            out
            and os.path.lexists(out)
            and not (out / _MARK).is_file()
            and (not out.is_dir() or any(out.iterdir()))
        ):
            raise InputError(
                f"{quoted(str(out))} exists and is not a study's folder, so it is left alone", "--out"
            )
        self.out = out
        self.on_progress: Callable[[int, int], None] = lambda done, total: None
        self._workers = workers
        self._scheduler = scheduler

    def record_of(self, job: Job) -> Path:
        assert self.out
        return self.out / "records" / job.key

    def run(self, jobs: list[Job]) -> list[Outcome]:
        check_count(len(jobs), MOST_RUNS, "runs")
        if self.out:
            with replacing(self.out / _MARK) as partial:
                partial.write_text('{"format": 1}\n')
        distinct = {job.key: job for job in sorted(jobs, key=lambda job: bool(job.recorded_as))}
        done = {key: outcome for key, job in distinct.items() if (outcome := self._stored(job))}
        left = [job for key, job in distinct.items() if key not in done]
        self.on_progress(len(done), len(distinct))
        with closing(
            on_cluster(left, self._scheduler) if self._scheduler else on_processes(left, self._workers)
        ) as outcomes:
            for job, outcome in outcomes:
                self._store(job, outcome)
                done[job.key] = Outcome(outcome.summary, outcome.error)
                self.on_progress(len(done), len(distinct))
        return [done[job.key] for job in jobs]

    def _stored(self, job: Job) -> Outcome | None:
        if self.out and (not job.recorded_as or (self.record_of(job) / "manifest.json").is_file()):
            with suppress(OSError, ValueError):
                return Outcome(json.loads((self.out / "runs" / f"{job.key}.json").read_bytes()))
        return None

    def _store(self, job: Job, outcome: Outcome) -> None:
        if not (self.out and outcome.summary):
            return
        # The manifest goes last, as it is what makes a folder pass for a record.
        for name in sorted(outcome.record, key=lambda name: name == "manifest.json"):
            with replacing(self.record_of(job) / Path(name).name) as partial:
                partial.write_bytes(outcome.record[name])
        with replacing(self.out / "runs" / f"{job.key}.json") as partial:
            partial.write_text(json.dumps(outcome.summary), "utf-8")
