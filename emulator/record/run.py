"""A run with whatever is kept of it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from emulator.engine.emulation import Emulation
from emulator.engine.measures.summary import summarise
from emulator.engine.measures.summary_types import Summary
from emulator.engine.seams import Clock, Observer
from emulator.engine.witness import RouteWitness
from emulator.errors import InputError
from emulator.record.capture import capture_of
from emulator.record.outline import Outline, RunRecord, outline_of
from emulator.record.pair_watch import PairWatch
from emulator.record.recorder import Recorder
from emulator.record.story.telling import Narrator, wants_story
from emulator.record.story.watch import StoryWatch
from emulator.scenario.loader import ScenarioSource
from emulator.scenario.plan import Plan


class Run(ExitStack):
    """Use it in a `with`, inside a running event loop. Only a run that is written or watched is recorded."""

    def __init__(
        self,
        plan: Plan,
        title: str,
        out: Path | None = None,
        packets: bool = False,
        watched: bool = False,
        follow: Sequence[str] | None = None,
        story: bool | None = False,
        pcap: Path | None = None,
    ) -> None:
        super().__init__()
        if packets and out is None:
            raise InputError("`packets` needs `out`, a run folder for the rows to go in")
        self.title = title
        witness = RouteWitness() if wants_story(plan, story) else None
        self.emulation = Emulation(plan, witness=witness)
        self.recorder = Recorder(self.emulation) if out or watched else None
        self.observers: list[Observer] = [self.recorder] if self.recorder else []
        self._pair = None if follow is None else PairWatch(self.emulation, follow)
        self.observers += [self._pair] if self._pair else []
        self.story = StoryWatch(self.emulation, witness) if witness else None
        self.observers += [self.story] if self.story else []
        self.writer = None
        if out and self.recorder:
            # Imported late, as polars takes a while to load.
            from emulator.record.folder import FolderWriter

            self.writer = FolderWriter(out, self.emulation, packets)
            self.callback(self.writer.clean_up)
            self.recorder.packet_log = self.writer.packet_log
        self._capture = self.enter_context(capture_of(self.emulation, pcap)) if pcap else None

    def outline(self) -> Outline:
        assert self.recorder
        return outline_of(self.title, self.emulation, self.recorder)

    async def play(self, clock: Clock | None = None) -> Summary:
        await self.emulation.run(clock, *self.observers)
        summary = summarise(self.emulation)
        if self._pair:
            summary["followed"] = self._pair.outcome()
        if self.story:
            summary["story"] = Narrator(self.story, self.emulation).whole()
        if self.writer and self.recorder:
            self.writer.finish(RunRecord(self.outline(), self.recorder.timeline, summary))
        if self._capture:
            self._capture.require_written(summary)
        return summary


def check_record_is_kept(changes: Iterable[str], is_kept: bool) -> None:
    if not is_kept and "record_every" in map(str.casefold, changes):
        raise InputError(
            "it has no effect, as no record is kept; name a folder with `out`", "--set record_every"
        )


def title_of(scenario: ScenarioSource) -> str:
    """A name for the run that gives away no folder of the user's."""
    if not isinstance(scenario, str | os.PathLike):
        return "scenario"
    path = Path(scenario)
    return path.name if os.path.exists(path) else str(scenario)
