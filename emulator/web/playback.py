"""The controller of a watched run: it pauses, steps and sets the speed, and carries out what viewers ask."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field

from emulator.engine.clocks import PacedClock, WallClock
from emulator.errors import InputError
from emulator.network.strict import StrictModel
from emulator.network.units import NEVER, SECOND, TIME, US
from emulator.record.recorder import Recorder
from emulator.record.run import Run
from emulator.scenario.amend import with_duration, with_event, with_flow, with_flow_stopped

MOST_ACTIONS = 10_000
EXTENSION = 60 * SECOND
_FRAME_WALL_S = 0.08
_STEP_WALL_S = 0.1
_ROUTES_SHARE_OF_WALL = _FRAMES_SHARE_OF_WALL = 0.1
_BEHIND_FOR_S = 1.0


class ViewerRequest(StrictModel):
    """`event` and `flow` are written as in a scenario, without their times. A speed of null is flat out."""

    do: Literal["pause", "resume", "step", "speed", "event", "flow", "stop_flow", "extend", "finish"]
    speed: float | None = Field(None, ge=1e-6, le=1e6)
    details: dict[str, Any] = Field(default_factory=dict)


class Playback:
    def __init__(self, run: Run, speed: float, on_news: Callable[[], None], clock: WallClock | None) -> None:
        assert run.recorder
        self.speed = speed
        self.actual_speed = 0.0
        self.paused = False
        self.finished = False
        self.actions = 0
        # Whether to wait just short of the end, so that the run can be made longer.
        self.holds_at_end = False
        # Whether to wait at the start, so that a short run is not over before its page has loaded.
        self.awaits_viewer = False
        self._emulation = run.emulation
        self._recorder: Recorder = run.recorder
        self._on_news = on_news
        self.clock = clock or run.emulation.real_routers or PacedClock(speed)
        self._requests: asyncio.Queue[tuple[ViewerRequest, asyncio.Future[None]]] = asyncio.Queue()
        self._nudged = asyncio.Event()
        self._hurry_until = 0
        self._frame_due_at = self._routes_due_at = -math.inf
        self._measured = (time.monotonic(), 0)

    @property
    def state(self) -> str:
        if self.finished:
            return "finished"
        if self.awaits_viewer:
            return "waiting"
        if self._is_held():
            return "at_end"
        return "paused" if self.paused else "running"

    @property
    def is_behind(self) -> bool:
        return self.state == "running" and time.monotonic() - self.clock.fell_behind_at < _BEHIND_FOR_S

    async def ask(self, request: ViewerRequest) -> None:
        """Carried out at the run's next pause. Raises InputError if it cannot be."""
        if self.finished:
            raise InputError("the run has finished")
        done = asyncio.get_running_loop().create_future()
        self._requests.put_nowait((request, done))
        self.nudge()
        await done

    async def wait_to_start(self) -> None:
        """Real routers cannot be held once they run, so they start only when a viewer has come."""
        while self._emulation.real_routers and self.awaits_viewer and not self._emulation.stop_requested:
            self._nudged.clear()
            await self._nudged.wait()

    def nudge(self) -> None:
        self._nudged.set()

    def stop(self) -> None:
        if not self._is_held():
            self._emulation.stop_requested = True
        self._hurry(NEVER)
        self.nudge()

    def close(self) -> None:
        self.finished = True
        while not self._requests.empty():
            if not (done := self._requests.get_nowait()[1]).done():
                done.set_exception(InputError("the run has finished"))

    async def hold(self, now: int) -> int:
        while True:
            if self._emulation.stop_requested:
                return NEVER
            if now < self._hurry_until:
                return self._hurry_until
            if self._hurry_until:
                self._hurry_until = 0
                self.clock.set_speed(self.speed)
                await self._show(now, exactly=self.paused)
            elif not self._requests.empty():
                self._take_request(now)
                self._on_news()
            elif self.paused or self.awaits_viewer or self._is_held():
                self._nudged.clear()
                await self._show(now, exactly=True)
                await self._nudged.wait()
                self.clock.set_speed(self.speed)
                self._measured = (time.monotonic(), now - self._emulation.quiet.skipped)
            else:
                if time.monotonic() >= self._frame_due_at:
                    await self._show(now, exactly=False)
                return max(self._hold_time(), now + 1)

    def _hold_time(self) -> int:
        holds = self.holds_at_end and self.clock.is_adjustable
        return self._emulation.plan.scenario.duration - 1 if holds else NEVER

    def _is_held(self) -> bool:
        return self._emulation.network.now >= self._hold_time()

    def _hurry(self, until: int) -> None:
        self._hurry_until = until
        self.clock.set_speed(math.inf)

    async def _show(self, now: int, exactly: bool) -> None:
        started = time.monotonic()
        self._frame_due_at = started + _FRAME_WALL_S
        self._recorder.live_spacing = round(min(self.speed * _FRAME_WALL_S * SECOND, NEVER))
        if now > self._recorder.timeline.frames[-1].end:
            see_routes = exactly or started >= self._routes_due_at
            self._recorder.capture(must_see_routes=see_routes)
            took = time.monotonic() - started
            if see_routes:
                self._routes_due_at = started + took / _ROUTES_SHARE_OF_WALL
            else:
                self._frame_due_at = started + max(took / _FRAMES_SHARE_OF_WALL, _FRAME_WALL_S)
        played = now - self._emulation.quiet.skipped
        if started - self._measured[0] >= 0.5:
            self.actual_speed = (played - self._measured[1]) / SECOND / (started - self._measured[0])
            self._measured = (started, played)
        await self._emulation.monitor.catch_up()
        self._on_news()

    def _take_request(self, now: int) -> None:
        request, done = self._requests.get_nowait()
        if done.cancelled():
            return
        try:
            self._carry_out(request, now)
            done.set_result(None)
        except InputError as error:
            done.set_exception(error)

    def _carry_out(self, request: ViewerRequest, now: int) -> None:
        if not self.clock.is_adjustable and request.do in ("pause", "step", "speed"):
            raise InputError("real programs keep real time, so this run cannot be paused, slowed or hurried")
        match request.do:
            case "pause" | "resume":
                self.paused = request.do == "pause"
            case "step":
                self.paused = True
                step = max(round(min(self.speed, 10) * _STEP_WALL_S * SECOND), US)
                self._hurry(min(now + step, self._hold_time()))
            case "speed":
                self.speed = request.speed or math.inf
                self.clock.set_speed(self.speed)
            case "finish":
                self.stop()
            case "extend" | "event" | "flow" | "stop_flow":
                self._act(request, now)

    def _act(self, request: ViewerRequest, now: int) -> None:
        if self.actions >= MOST_ACTIONS:
            raise InputError(f"a run takes at most {MOST_ACTIONS:,} actions")
        # Just ahead of now, so that the engine meets the action exactly as it would in a scenario.
        at, plan = (now // US + 1) * US, self._emulation.plan
        if request.do == "extend" or at >= plan.scenario.duration:
            plan = with_duration(plan, round(TIME.parse(f"{plan.scenario.duration + EXTENSION}ns")))
        if request.do == "stop_flow":
            plan = with_flow_stopped(plan, request.details.get("flow"), at)
        elif request.do != "extend":
            plan = (with_event if request.do == "event" else with_flow)(plan, request.details, at)
        self._emulation.replan(plan)
        self.actions += 1
        self.clock.expect_work()
        self._hurry(at)
