"""Running many jobs, and keeping their results if there is a folder for them."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from emulator.errors import InputError, RunError
from emulator.network.limits import check_count
from emulator.studies.cluster import on_cluster
from emulator.studies.folder import StudyFolder
from emulator.studies.job import Job, Outcome, carry_out
from emulator.studies.workers import Outcomes, on_processes

MOST_RUNS = 20_000


class Study:
    """With 0 workers, the jobs run one by one in this process."""

    def __init__(
        self, folder: StudyFolder | None = None, workers: int | None = None, scheduler: str | None = None
    ) -> None:
        if workers and scheduler:
            raise InputError("it has no effect with a scheduler, whose cluster has its own", "--workers")
        self.folder = folder
        self.on_progress: Callable[[int, int], None] = lambda done, total: None
        # The first write that failed. The study goes on, as its results can still be shown.
        self.write_error: str | None = None
        self.stays_here = workers == 0 and not scheduler
        self._workers = workers
        self._scheduler = scheduler

    def run(self, jobs: list[Job]) -> list[Outcome]:
        check_count(len(jobs), MOST_RUNS, "runs")
        distinct = {job.key: job for job in sorted(jobs, key=lambda job: bool(job.recorded_as))}
        done: dict[str, Outcome] = {}
        if folder := self.folder:
            folder.claim(distinct)
            done = {key: outcome for key, job in distinct.items() if (outcome := folder.stored(job))}
        left = [job for key, job in distinct.items() if key not in done]
        self.on_progress(len(done), len(distinct))
        with closing(self._outcomes(left)) as outcomes:
            for job, outcome in outcomes:
                done[job.key] = Outcome(outcome.summary, None if outcome.summary else outcome.error)
                if folder and outcome.summary:
                    self.write_error = self.write_error or outcome.error
                    with self.noting_write_errors():
                        folder.store(job, outcome)
                self.on_progress(len(done), len(distinct))
        return [done[job.key] for job in jobs]

    def _outcomes(self, jobs: list[Job]) -> Outcomes:
        if self.stays_here:
            return ((job, carry_out(job)) for job in jobs)
        return on_cluster(jobs, self._scheduler) if self._scheduler else on_processes(jobs, self._workers)

    @contextmanager
    def noting_write_errors(self) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            self.write_error = self.write_error or str(error)
