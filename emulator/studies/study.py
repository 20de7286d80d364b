"""Running many jobs, and keeping their results if there is a folder for them."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain

from emulator.errors import InputError, RunError, quoted
from emulator.network.limits import check_count
from emulator.network.progress import counted
from emulator.scenario.notes import log_notes
from emulator.studies.cluster import on_cluster
from emulator.studies.folder import StudyFolder
from emulator.studies.job import Job, Outcome, carry_out
from emulator.studies.workers import Crew, LocalWorkers

MOST_RUNS = 20_000
_SHORT_JOBS_A_PARCEL = 100


@dataclass
class Study:
    """With 0 workers, the jobs run one by one in this process. They must if it `has_classes` for routers."""

    folder: StudyFolder | None = None
    workers: int | None = None
    scheduler: str | None = None
    has_classes: bool = False
    on_notes: Callable[[list[str]], None] = log_notes

    def __post_init__(self) -> None:
        if self.workers and self.scheduler:
            raise InputError("it has no effect with a scheduler, whose cluster has its own", "--workers")
        # The first write that failed. The study goes on, as its results can still be shown.
        self._write_error: str | None = None
        self._jobs: list[Job] = []

    def require_written(self) -> None:
        """Call once the results have been shown."""
        if self._write_error:
            raise RunError(f"{self._write_error}; {self._kept()}")

    def run(self, jobs: list[Job]) -> list[Outcome]:
        check_count(len(jobs), MOST_RUNS, "runs")
        distinct = {job.key: job for job in sorted(jobs, key=lambda job: bool(job.recorded_as))}
        self._jobs = list(distinct.values())
        done: dict[str, Outcome] = {}
        if folder := self.folder:
            self.on_notes(folder.claim(self._jobs))
            done = {key: outcome for key, job in distinct.items() if (outcome := folder.stored(job))}
        left = [job for key, job in distinct.items() if key not in done]
        real = [job for job in left if job.setup.keeps_real_time]
        if real and self.scheduler:
            raise InputError(
                "real routing daemons keep real time, and so run only on this machine", "--scheduler"
            )
        # The others run flat out, and would leave those no processor.
        batches = filter(None, ([job for job in left if not job.setup.keeps_real_time], real))
        try:
            with self.crew() as crew:
                outcomes = chain.from_iterable(map(crew, batches))
                for job, outcome in counted("runs", outcomes, len(distinct), len(done)):
                    done[job.key] = Outcome(outcome.summary, None if outcome.summary else outcome.error)
                    if folder and outcome.summary:
                        self._write_error = self._write_error or outcome.error
                        with self.noting_write_errors():
                            folder.store(job, outcome)
        except RunError as error:
            raise RunError(f"{error}; {self._kept()}") from error
        except KeyboardInterrupt:
            if folder:
                self.on_notes([self._kept()])
            raise
        return [done[job.key] for job in jobs]

    @contextmanager
    def crew(self, for_many_short_jobs: bool = False) -> Iterator[Crew]:
        if self.scheduler:
            with on_cluster(self.scheduler, _SHORT_JOBS_A_PARCEL if for_many_short_jobs else 1) as crew:
                yield crew
        elif self.workers == 0:
            yield lambda jobs: ((job, carry_out(job)) for job in jobs)
        else:
            with closing(LocalWorkers(self.workers)) as workers:
                if for_many_short_jobs:
                    workers.start_all()
                yield workers.carry_out

    @contextmanager
    def noting_write_errors(self) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            self._write_error = self._write_error or str(error)

    def _kept(self) -> str:
        if not self.folder:
            return "no result was kept, as the study has no folder (--out)"
        stored = sum(self.folder.stored(job) is not None for job in self._jobs)
        kept = f"{stored:,} of {len(self._jobs):,} results are kept in {quoted(str(self.folder.path))}"
        if any(job.setup.router_class for job in self._jobs):
            return f"{kept}, but those of a router that is given as a class are never reused"
        must_ask = not self.folder.resumes and any(job.setup.has_own_code for job in self._jobs)
        return f"{kept}, and the same command resumes{' with --resume' * must_ask}"
