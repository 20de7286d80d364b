"""A study's folder, which keeps each result as it comes so that an interrupted study can resume."""

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from emulator.errors import InputError, quoted
from emulator.formats.writing import replacing, write_texts, writing
from emulator.studies.figures import PICTURES
from emulator.studies.job import Job, Outcome, digest

FOUND = "found.yaml"
_MARK = "study.json"
_PLAYED_AGAIN = (
    "stored runs of your own router or transport that are played again, as what it reads may have changed: "
    "{:,}; --resume would have reused them"
)
_TABLES = "runs", "pairs", "differences", "cases", "losses"
# What is made from all the results together.
_OUTPUTS = [
    *(f"{table}.{ending}" for table in _TABLES for ending in ("csv", "parquet")),
    *(f"{name}.{ending}" for name in PICTURES for ending in ("png", "svg", "pdf")),
    "report.html",
    # With the files that it names.
    "found.*",
]


class StudyIdentity(NamedTuple):
    """What was asked, as against what the files that it names held at the time."""

    command: str
    scenario: object
    routers: Sequence[object]
    options: object


class _Mark(BaseModel):
    format: int = 1
    command: str | None = None
    asked: str | None = None
    runs: set[str] = set()


def is_study(path: Path) -> bool:
    return (path / _MARK).is_file()


class StudyFolder:
    def __init__(self, path: Path, question: StudyIdentity, resumes: bool = False) -> None:
        if os.path.lexists(path) and not is_study(path) and (not path.is_dir() or any(path.iterdir())):
            raise self._refusal(path, "exists and is not a study's folder")
        self.path = path
        # Whether the user vouches for the stored runs of their own code.
        self.resumes = resumes
        self._command = question.command
        # Two files of one name differ by where they are. The hash keeps that from a folder that is shared.
        given = question.scenario
        scenario = os.fspath(given) if isinstance(given, str | os.PathLike) else repr(given)
        place = _seen_from(path, scenario) if os.path.exists(scenario) else scenario
        self._asked = digest((place, question.routers, question.options))[:20]

    def claim(self, jobs: Collection[Job]) -> list[str]:
        """For the study of these runs, which must be the last one again, or have all of its runs.

        Returns notes on the results that are not reused.
        """
        last, keys = self._last_mark(), {job.key for job in jobs}
        is_extended = last.command == self._command and last.runs <= keys
        if last.asked and not (is_extended or (last.command, last.asked) == (self._command, self._asked)):
            raise self._refusal(self.path, f"holds a different study, made by `{last.command}`")
        doubted = {
            job.key for job in jobs if job.setup.has_own_code and not self.resumes and self.stored(job)
        }
        notes = [_PLAYED_AGAIN.format(len(doubted))] if doubted else []
        # A search stores no runs, so nothing of an earlier one holds.
        if (doubted or last.runs != keys or not keys) and (
            earlier := self._set_aside_all_but(keys - doubted)
        ):
            why = "the study's" if last.runs == keys else "the study has changed, so its"
            notes.append(f"{why} earlier results are now in {earlier}")
        mark = _Mark(command=self._command, asked=self._asked, runs=keys)
        write_texts({self.path / _MARK: json.dumps(mark.model_dump() | {"runs": sorted(keys)})})
        return notes

    def record_of(self, job: Job) -> Path:
        return self.path / "records" / job.key

    def has_record_of(self, job: Job) -> bool:
        return (self.record_of(job) / "manifest.json").is_file()

    def stored(self, job: Job) -> Outcome | None:
        if not job.recorded_as or self.has_record_of(job):
            with suppress(OSError, ValueError):
                return Outcome(json.loads((self.path / "runs" / f"{job.key}.json").read_bytes()))
        return None

    def store(self, job: Job, outcome: Outcome) -> None:
        if outcome.is_reusable:
            write_texts({self.path / "runs" / f"{job.key}.json": json.dumps(outcome.summary)})
        # The manifest goes last, as it is what makes a folder pass for a record.
        for name in sorted(outcome.record, key=lambda name: name == "manifest.json"):
            with replacing(self.record_of(job) / Path(name).name) as partial:
                partial.write_bytes(outcome.record[name])

    def _last_mark(self) -> _Mark:
        try:
            return _Mark.model_validate_json((self.path / _MARK).read_bytes())
        except FileNotFoundError:
            return _Mark()
        except (OSError, ValueError):
            raise self._refusal(self.path, f"has a {_MARK} that cannot be read") from None

    def _set_aside_all_but(self, keys: Collection[str]) -> Path | None:
        """Returns where they went, if there were any."""
        results = [*self.path.glob("runs/*.json"), *self.path.glob("records/*")]
        outdated = [path for path in results if path.stem not in keys]
        outdated += [path for name in _OUTPUTS for path in self.path.glob(name)]
        if not outdated:
            return None
        places = (self.path / "earlier" / str(number) for number in count(1))
        earlier = next(place for place in places if not place.exists())
        with writing(earlier):
            for path in outdated:
                target = earlier / path.relative_to(self.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.rename(target)
        return earlier

    @staticmethod
    def _refusal(path: Path, why: str) -> InputError:
        return InputError(f"{quoted(str(path))} {why}, so it is left alone; name another folder", "--out")


def _seen_from(folder: Path, file: str) -> str:
    try:
        return os.path.relpath(file, folder)
    except ValueError:
        # On Windows there is no relative path from one drive to another.
        return os.path.abspath(file)
