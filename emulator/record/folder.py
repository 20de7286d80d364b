"""The run folder. It is built under another name and renamed, so it appears whole or not at all."""

import hashlib
import json
import os
import secrets
import shutil
from os.path import isdir, lexists
from pathlib import Path

import polars as pl
from pydantic import BaseModel, ValidationError

from emulator.engine.emulation import Emulation
from emulator.engine.learned import learned_by
from emulator.engine.measures.summary import link_totals
from emulator.errors import InputError, RunError, quoted
from emulator.formats import learned_tables
from emulator.formats.result_tables import write_tables
from emulator.formats.text import read_text
from emulator.formats.writing import parquet_sink
from emulator.network.limits import MAX_TABLE_BYTES
from emulator.record.frames import OPTIONAL_PARTS, PARTS
from emulator.record.outline import Outline, RunRecord
from emulator.record.packet_log import PacketLog
from emulator.record.parquet import read_timeline, write_timeline
from emulator.scenario.resolved import scenario_files

FORMAT = 1
MANIFEST = "manifest.json"
_STARTING_TABLES = "starting-tables.npz"
_REQUIRED_TABLES = {f"{name}.parquet" for name in PARTS.keys() - OPTIONAL_PARTS}
_REQUIRED = {"summary.json", "scenario.yaml", "outline.json", *_REQUIRED_TABLES}


class Manifest(BaseModel):
    format: int
    cut_short: bool = False
    sha256: dict[str, str] = {}


class FolderWriter:
    """Claim the place before the run, so that a bad one costs no time."""

    def __init__(self, folder: Path, emulation: Emulation, packets: bool) -> None:
        self.folder, self._emulation = folder, emulation
        self._target = Path(os.path.realpath(folder))
        try:
            if lexists(self._target) and (not isdir(self._target) or any(self._target.iterdir())):
                raise InputError(
                    f"{quoted(str(folder))} already exists; a record never replaces other files", "--out"
                )
            if self._target == Path.cwd():
                raise InputError("name a new folder, not the current one", "--out")
            self.partial = self._target.parent / f".{self._target.name[:100]}.partial-{secrets.token_hex(4)}"
            self.partial.mkdir(parents=True)
        except OSError as error:
            raise InputError(f"cannot create {quoted(str(folder))}: {error.strerror}", "--out") from None
        log = self.partial / "packets.parquet"
        self.packet_log = PacketLog(emulation.network, log, emulation.plan.classes) if packets else None

    def clean_up(self) -> None:
        """However the run ended, leave nothing half written."""
        shutil.rmtree(self.partial, ignore_errors=True)

    def finish(self, record: RunRecord) -> None:
        try:
            if self.packet_log:
                self.packet_log.close()
            self._write(self._emulation, record)
        except (OSError, RunError, pl.exceptions.PolarsError) as error:
            # A RunError names a file in the hidden folder, which is about to go.
            cause = getattr(error.__cause__ or error, "strerror", None) or error
            failure = RunError(
                f"could not write the record {quoted(str(self.folder))}: {cause}; "
                "the run finished, but none of its files were kept"
            )
            failure.summary = record.summary
            raise failure from error

    def _write(self, emulation: Emulation, record: RunRecord) -> None:
        folder, plan = self.partial, emulation.plan
        write_timeline(record.timeline, record.outline, folder)
        write_tables(link_totals(emulation), folder / "utilisation")
        for source in emulation.traffic.sources:
            for name, table in source.tables().items():
                with parquet_sink(folder / f"{name}.parquet") as sink:
                    table.write_parquet(sink)
        if learned := learned_by(emulation):
            learned.write(folder / learned_tables.FILE_NAME)
        if plan.router.tables:
            plan.router.tables.write(folder / _STARTING_TABLES)
        starting_tables = _STARTING_TABLES if plan.router.tables else None
        files = scenario_files(plan, folder / "scenario.yaml", starting_tables, keeps_notes=True)
        for path, text in files.items():
            path.write_text(text, "utf-8")
        (folder / "outline.json").write_text(record.outline.model_dump_json(), "utf-8")
        (folder / "summary.json").write_text(json.dumps(record.summary, indent=2), "utf-8")
        hashes = {path.name: _sha256(path) for path in sorted(folder.iterdir())}
        manifest = Manifest(format=FORMAT, cut_short=emulation.was_cut_short, sha256=hashes)
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
        for path in folder.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        self._publish()

    def _publish(self) -> None:
        try:
            if isdir(self._target):
                self._target.rmdir()
            self.partial.rename(self._target)
        except OSError:
            # Something took the name while the run went on. Keep both.
            visible_name = self.partial.name[1:].replace(".partial", "")
            self.folder = self.partial.rename(self.partial.with_name(visible_name))


def checked_files(folder: Path) -> list[Path]:
    """Those of a whole run folder that nothing has changed."""
    if not isdir(folder):
        raise InputError(f"no such folder: {quoted(str(folder))}")
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{quoted(str(folder))} is not a whole run folder: it has no {MANIFEST}")
    try:
        text = read_text(folder / MANIFEST, MAX_TABLE_BYTES)
        # Whatever else a later format changes, it keeps this key.
        if (found := json.loads(text)["format"]) > FORMAT:
            cause = f"the record has format {found}, but this qroute reads up to {FORMAT}; upgrade it"
            raise InputError(cause, str(folder))
        hashes = Manifest.model_validate_json(text).sha256
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"the record is damaged: {MANIFEST} cannot be read", str(folder)) from None
    names = sorted(_REQUIRED | set(hashes))
    try:
        for name in names:
            if Path(name).name != name or not (folder / name).is_file():
                raise ValueError(f"{quoted(name)} is missing")
            if _sha256(folder / name) != hashes.get(name):
                raise ValueError(f"{quoted(name)} has changed since it was written")
    except (ValueError, OSError) as error:
        raise InputError(f"the record is damaged: {error}", str(folder)) from None
    return [folder / name for name in names]


def read_record(folder: Path) -> RunRecord:
    checked_files(folder)
    try:
        outline = Outline.model_validate_json(read_text(folder / "outline.json", 4 * MAX_TABLE_BYTES))
        summary = json.loads(read_text(folder / "summary.json", 4 * MAX_TABLE_BYTES))
        return RunRecord(outline, read_timeline(folder, outline), summary)
    except ValidationError:
        raise InputError("the record is damaged: outline.json cannot be read", str(folder)) from None
    except (ValueError, LookupError, TypeError, OSError, RecursionError) as error:
        raise InputError(f"the record is damaged: {error}", str(folder)) from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
