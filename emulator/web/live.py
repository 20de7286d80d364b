"""A watched run and its viewers. Each reads the one timeline at its own pace, so a slow one costs nothing."""

import asyncio
import math
from bisect import bisect_right
from contextlib import suppress
from functools import cached_property
from typing import Any

from aiohttp import WSMessage, web

from emulator.engine.clocks import WallClock
from emulator.engine.measures.summary import event_outcomes
from emulator.engine.measures.summary_types import Summary
from emulator.errors import InputError
from emulator.record.run import Run
from emulator.record.timeline import MOST_BYTES, MOST_FRAMES
from emulator.reports.run import messages
from emulator.scenario.document import NOWHERE
from emulator.web.branching import Branching
from emulator.web.pasts import LivePast
from emulator.web.playback import Playback, ViewerRequest
from emulator.web.requests import MOST_REQUESTS_A_SECOND, parsed
from emulator.web.stories import story_asked_for

MOST_VIEWERS = 32
MOST_MESSAGE_BYTES = 8_192
# A run that waits at its end goes on waiting this long after its last viewer has left.
TIME_TO_RELOAD_S = 10
_BYTES_AN_UPDATE = 256_000
_EVENTS_KEPT_FRESH = 30
_HEARTBEAT_S = 60


class LiveRun:
    def __init__(self, run: Run, speed: float, clock: WallClock | None = None) -> None:
        assert run.recorder
        self.run = run
        self.timeline = run.recorder.timeline
        self.playback = Playback(run, speed, self._announce, clock)
        self._past = LivePast(run, is_repeatable=self.playback.clock.is_adjustable)
        self.branching = Branching(self._past)
        self.viewers: dict[web.WebSocketResponse, asyncio.Event] = {}
        self.summary: Summary | None = None
        self._may_run_on: set[web.WebSocketResponse] = set()
        self._letting_go: asyncio.TimerHandle | None = None

    async def play(self) -> Summary:
        self.run.emulation.controllers.append(self.playback)
        try:
            await self.playback.wait_to_start()
            self.summary = self._past.summary = await self.run.play(self.playback.clock)
            return self.summary
        finally:
            self.playback.close()
            self._announce()

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if "branch" in request.query:
            return await self.branching.serve(request)
        if len(self.viewers) >= MOST_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"A run takes at most {MOST_VIEWERS} viewers.")
        socket = web.WebSocketResponse(
            max_msg_size=MOST_MESSAGE_BYTES, compress=False, heartbeat=_HEARTBEAT_S, timeout=1
        )
        news = self.viewers[socket] = asyncio.Event()
        sender = None
        try:
            await socket.prepare(request)
            if "hold" in request.query:
                self._may_run_on.add(socket)
            self._viewers_changed()
            sender = asyncio.create_task(self._keep_informed(socket, news))
            with suppress(ConnectionError):
                async for message in socket:
                    await self._obey(message, socket)
                    await asyncio.sleep(1 / MOST_REQUESTS_A_SECOND)
        finally:
            if sender:
                sender.cancel()
            del self.viewers[socket]
            self._may_run_on.discard(socket)
            self._viewers_changed()
        return socket

    def _viewers_changed(self) -> None:
        self.playback.awaits_viewer &= not self.viewers
        # A record is written the moment its run ends, so that run does not wait.
        if self._may_run_on and not self.run.writer:
            self.playback.holds_at_end = True
        if self._letting_go:
            self._letting_go.cancel()
        if not self._may_run_on:
            self._letting_go = asyncio.get_running_loop().call_later(TIME_TO_RELOAD_S, self._let_go)
        self.playback.nudge()

    def _let_go(self) -> None:
        self.playback.holds_at_end = False
        self.playback.nudge()

    def _announce(self) -> None:
        for news in self.viewers.values():
            news.set()

    async def _obey(self, message: WSMessage, socket: web.WebSocketResponse) -> None:
        try:
            if story := story_asked_for(request := parsed(message), self.run):
                await socket.send_json(story)
            else:
                await self.playback.ask(NOWHERE.validate(ViewerRequest, request))
        except InputError as error:
            await socket.send_json({"refused": error.cause})

    async def _keep_informed(self, socket: web.WebSocketResponse, news: asyncio.Event) -> None:
        cursor = _Cursor()
        with suppress(ConnectionError):
            while True:
                news.clear()
                if self.timeline.frames:
                    # The page keeps all it is sent, so now and then it starts over from the thinned timeline.
                    if cursor.frames > 3 * MOST_FRAMES or cursor.size > 3 * MOST_BYTES:
                        cursor = _Cursor()
                    await socket.send_json(self._update(cursor))
                elif self.run.emulation.real_routers:
                    await socket.send_json({"awaited": "The routing daemons are starting and settling…"})
                if self.timeline.after(cursor.time):
                    await asyncio.sleep(0)
                else:
                    await news.wait()

    def _update(self, cursor: "_Cursor") -> dict[str, Any]:
        emulation, playback = self.run.emulation, self.playback
        update: dict[str, Any] = {"frames": []}
        if cursor.time < 0:
            update["setup"] = self._setup
        version = (playback.actions, len(emulation.network.channel_list), playback.finished)
        if version != cursor.outline_version:
            update["outline"] = messages.outline(self.run.outline(), playback.finished)
            cursor.outline_version = version
        enough = cursor.size + _BYTES_AN_UPDATE
        while cursor.size < enough and (frame := self.timeline.after(cursor.time)):
            update["frames"].append(messages.packed(frame))
            cursor.time, cursor.frames, cursor.size = frame.end, cursor.frames + 1, cursor.size + frame.size
        begun = bisect_right(emulation.plan.incidents, emulation.network.now, key=lambda one: one.at)
        fresh = range(begun)[-_EVENTS_KEPT_FRESH:]
        update["status"] = {
            "state": playback.state,
            "speed": None if playback.speed == math.inf else playback.speed,
            "actual_speed": playback.actual_speed,
            "behind": playback.is_behind,
            "events": [
                (index, messages.event(outcome, playback.finished))
                for index, outcome in zip(fresh, event_outcomes(emulation, fresh), strict=True)
            ],
        }
        if self.summary:
            update["summary"] = messages.summary(self.summary)
        return update

    @cached_property
    def _setup(self) -> dict[str, Any]:
        return messages.setup(self.run.outline(), self.timeline)


class _Cursor:
    """How much one viewer has been sent."""

    def __init__(self) -> None:
        self.time = -1
        self.frames = self.size = 0
        self.outline_version: object = None
