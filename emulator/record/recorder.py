"""Watches a run and keeps its timeline."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from emulator.engine.emulation import Emulation
from emulator.engine.measures.monitor import PacketRecord
from emulator.engine.seams import Observer, Skip
from emulator.errors import located
from emulator.network.limits import check_count
from emulator.network.packet import DROPS, Packet
from emulator.network.units import MS, SECOND
from emulator.record.frames import PARTS, Frame, Rows
from emulator.record.link_watch import LinkWatch
from emulator.record.motion_watch import MotionWatch
from emulator.record.route_watch import RouteWatch
from emulator.record.skipped_rows import SkippedRows
from emulator.record.split_watch import SplitWatch
from emulator.record.tally import Tally
from emulator.record.timeline import MOST_REGULAR_FRAMES, MOST_REGULAR_LINK_ROWS, Timeline

if TYPE_CHECKING:
    from emulator.record.packet_log import PacketLog

FRAMES_PER_RUN = 120
# Routes converge within milliseconds of a change being noticed, so frames are short at first and then grow.
_FIRST_STEP = 2 * MS
_STEP_GROWTH = 0.4
_MOST_PACKETS_A_FRAME = 100_000
_SAMPLED_PACKETS_A_FRAME = 5
_SAMPLED_DROPS_A_FRAME = 20
# Reading the routers' tables is the costly part of recording. To keep that a small share of the run, each
# packet and message earns a credit of this many table entries.
_ENTRIES_PER_PACKET = 8
_ENTRIES_PER_MESSAGE = 1
_ENTRIES_TO_START_WITH = 200_000
_FRAMES_A_LOOK_LASTS = 6
# So many of a timetable's contacts are followed as closely as a fault. Each later one only ends a frame.
_CONTACTS_FOLLOWED = 40


class Recorder(Observer):
    def __init__(self, emulation: Emulation) -> None:
        if every := emulation.plan.scenario.record_every:
            rows, channels = emulation.plan.scenario.duration // every, len(emulation.network.channel_list)
            with located("record_every"):
                check_count(rows, MOST_REGULAR_FRAMES, "rows in time")
                check_count(rows * channels, MOST_REGULAR_LINK_ROWS, "rows for links")
        self.timeline = Timeline(merges=not every)
        self.routes = RouteWatch(emulation.network)
        # A live view asks for frames of its own, and says here how far apart they are.
        self.live_spacing: int | None = None
        emulation.network.trace_packets()
        self._emulation = emulation
        self._is_sampled = emulation.plan.sampling > 1
        self.packet_log: PacketLog | None = None
        self._links, self._motion = LinkWatch(emulation), MotionWatch(emulation)
        self._splits = SplitWatch(emulation.network, self.routes)
        self._reroutes_only_for_events = emulation.plan.reroutes_only_for_events
        self._contacts_seen = 0
        self._frame_start = self._next_frame = self._changed_at = 0
        self._credit = _ENTRIES_TO_START_WITH
        self._messages = 0
        self._until_sample = 0
        # With regular rows: what was played of the present one before time could be skipped, and that skip.
        self._begun: Frame | None = None
        self._skipped_rows: SkippedRows | None = None
        self._hops: list[tuple[int, float, float, float]] = []
        self._start_frame()

    def next_pause(self) -> int:
        return self._next_frame

    def on_offered(self, packets: list[Packet]) -> None:
        self._objects += len(packets)
        self._sent += sum([packet.weight for packet in packets]) if self._is_sampled else len(packets)
        if self.packet_log:
            self.packet_log.follow(packets)
        width = min(self._next_frame - self._frame_start, self.live_spacing or self._next_frame)
        stride = 1 + int(self._emulation.traffic.rate * width / SECOND / _SAMPLED_PACKETS_A_FRAME)
        first = min(self._until_sample, stride - 1)
        for packet in packets[first::stride]:
            packet.trace = self._trace
        self._until_sample = (first - len(packets)) % stride

    def on_skip(self, skip: Skip) -> None:
        self._skipped += skip.length
        self._next_frame = self._emulation.network.now
        self._sent += int(skip.outcomes.weight.sum())
        self._tally.add_skipped(skip.outcomes)
        if self._emulation.plan.scenario.record_every:
            before = self._begun or self.timeline.frames[-1]
            self._skipped_rows = SkippedRows(skip, before, self._links.queues())

    def on_pause(self, ended: list[PacketRecord], changed: bool) -> None:
        if self.packet_log:
            self.packet_log.write(ended)
        scenario, now = self._emulation.plan.scenario, self._emulation.network.now
        # What a fault destroys belongs to the frame that it begins, and not to the one that it ends.
        destroyed = []
        if changed and now < scenario.duration:
            destroyed = [record for record in ended if record.at >= now]
            ended = [record for record in ended if record.at < now]
        self._tally.add_played(ended)
        if now > scenario.duration:
            links = self._links.use(self._tally.dropped_by_channel)
            self.timeline.run_out = self._frame({"links": links})
        elif changed or now == 0:
            self._changed_at = now
            self.capture(must_see_routes=True, network_changed=True)
        elif now == scenario.duration:
            self.capture(must_see_routes=True)
        elif self._motion.has_new_contact():
            self._follow_contact()
        elif now == self._emulation.quiet.next_pause and not self._skipped:
            # Skipped time may follow, and what was played must not be averaged over it.
            self._splits.measure(is_last_chance=True)
            self.capture(ends_row=not scenario.record_every or now >= self._next_frame)
        elif now >= self._next_frame or (
            self._objects >= _MOST_PACKETS_A_FRAME and not scenario.record_every
        ):
            self.capture()
        self._tally.add_played(destroyed)

    def _follow_contact(self) -> None:
        network = self._emulation.network
        self._contacts_seen += 1
        is_followed = self._contacts_seen <= _CONTACTS_FOLLOWED and not network.schedule.in_orbit
        if is_followed:
            self._changed_at = network.now
        self.capture(must_see_routes=is_followed)

    def capture(
        self, must_see_routes: bool = False, network_changed: bool = False, ends_row: bool = True
    ) -> None:
        """End the frame now. Only at a pause."""
        emulation, now = self._emulation, self._emulation.network.now
        parts = self._motion.look() | {"links": self._links.use(self._tally.dropped_by_channel)}
        if network_changed or self._motion.handed_over:
            parts |= self._links.look(network_changed, self._motion.handed_over)
        self._splits.leave_out(self._motion.handed_over)
        if network_changed:
            self._splits.forget()
        elif not self._skipped:
            self._splits.measure()
        messages = sum([channel.messages for channel in emulation.network.channel_list])
        self._credit += _ENTRIES_PER_PACKET * self._objects
        self._credit += _ENTRIES_PER_MESSAGE * (messages - self._messages)
        self._messages = messages
        work = self.routes.work()
        # Once the routers have converged, their tables are read even if that overdraws the credit, because
        # the reading stays true for as long as they are quiet.
        is_affordable = work <= max(self._credit, 0)
        if must_see_routes or is_affordable or (self.routes.has_settled() and self._credit >= 0):
            self._credit -= min(work, max(self._credit, 0)) if must_see_routes else work
            parts |= self.routes.look(network_changed)
        else:
            parts |= self.routes.glance(emulation.plan.flows.values())
        if len(parts.get("routes", ())) and self._reroutes_only_for_events:
            self._splits.forget()
        self._keep(self._frame(parts | {"splits": self._splits.rows()}), ends_row)
        self._frame_start = now
        self._next_frame = self._frame_after(now)
        self._start_frame()

    def _keep(self, frame: Frame, ends_row: bool) -> None:
        every = self._emulation.plan.scenario.record_every
        rows = list(self._skipped_rows.of(frame, every)) if self._skipped_rows and every else [frame]
        if self._begun:
            rows[0] = self._begun.merged_with(rows[0])
        self._begun, self._skipped_rows = None if ends_row else rows.pop(), None
        for row in rows:
            self.timeline.append(row)

    def _frame(self, parts: dict[str, Rows]) -> Frame:
        filled = {name: rows for name, rows in (parts | self._traffic()).items() if len(rows)}
        return Frame(self._frame_start, self._emulation.network.now, filled)

    def _frame_after(self, now: int) -> int:
        scenario = self._emulation.plan.scenario
        if every := scenario.record_every:
            return (now // every + 1) * every
        regular = scenario.duration // FRAMES_PER_RUN
        noticed_at = self._changed_at + (scenario.detect_after if self._changed_at else 0)
        if now < noticed_at:
            return now + min(noticed_at - now + _FIRST_STEP // 2, regular)
        return now + min(_FIRST_STEP + int(_STEP_GROWTH * (now - noticed_at)), regular)

    def _start_frame(self) -> None:
        self._sent = self._objects = self._skipped = 0
        self._tally = Tally(len(self._emulation.plan.classes))

    def _trace(self, packet: Packet, channel: int, leaves: int, arrives: int) -> None:
        self._hops.append((channel, packet.sent_at / SECOND, leaves / SECOND, arrives / SECOND))
        if self.packet_log:
            self.packet_log.trace(packet, channel, leaves, arrives)

    def _traffic(self) -> dict[str, Rows]:
        tally = self._tally
        delivered = tally.delivered, tally.bytes, tally.delay / MS, tally.cost / MS, tally.hops
        now, duration = self._emulation.now, self._emulation.plan.scenario.duration
        is_old = now - self.routes.looked_at > _FRAMES_A_LOOK_LASTS * duration / FRAMES_PER_RUN
        gauges = (
            np.nan if is_old else self.routes.share_optimal,
            self.routes.looked_at / SECOND,
            self._emulation.traffic.factor,
            self._skipped / SECOND,
        )
        drops = [
            (drop.at / SECOND, max(drop.place, -1), max(~drop.place, -1), drop.fate - DROPS.start)
            for drop in tally.drops[:: 1 + len(tally.drops) // _SAMPLED_DROPS_A_FRAME]
        ]
        tables: dict[str, Sequence[tuple[float, ...]]] = {
            "series": [(self._sent, *delivered, *tally.fates[DROPS.start :], *gauges)],
            "classes": [
                (place, tally.by_class[0, place], tally.by_class[1, place], tally.by_class[2, place] / MS)
                for place in range(len(self._emulation.plan.classes))
            ],
            "hops": self._hops,
            "drops": drops,
        }
        for source in self._emulation.traffic.sources:
            tables |= source.frame_rows()
        self._hops = []
        return {name: np.array(rows, PARTS[name].dtype) for name, rows in tables.items() if rows}
