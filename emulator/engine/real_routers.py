"""A run whose routers are real processes: its clock, its settling, and the way in for what they do."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from emulator.engine.measures.routes import count_working
from emulator.engine.measures.summary_types import RealDaemons, Summary
from emulator.engine.network import Network
from emulator.engine.node import call_router
from emulator.engine.real_time import MOST_LAG, RealTimeClock
from emulator.engine.witness import WitnessedNode
from emulator.errors import Caveat
from emulator.network.progress import progress
from emulator.network.units import MS, NEVER, SECOND, US
from emulator.routers.processes import Processes
from emulator.scenario.expect import FELL_BEHIND
from emulator.scenario.plan import Plan

# Nobody knows how long they will need, so they boot long before time 0 and the rest is skipped.
_LEAD = 86_400 * SECOND
_LONGEST_SETTLING, _REACTIONS_TO_WAIT = 120 * SECOND, 4
# The daemons need the processor too.
_SHORTEST_WAIT = 400 * US
# After any fault, they wait a little for each other.
_MOST_WAIT_MS = 250
_LOOK_EVERY, _FIRST_PAUSE = 100 * MS, 400 * MS


class RealRouters(RealTimeClock):
    def __init__(self, plan: Plan, network: Network, next_activity: Callable[[], int]) -> None:
        super().__init__(next_activity, _SHORTEST_WAIT)
        # If set, it is told of each frame that arrives: its direction, and the time in ns since 1970.
        self.on_frame: Callable[[int, int, bytes], None] | None = None
        self._plan, self._network = plan, network
        self._reaction = round(plan.router.settings.reaction_ms * MS)
        self._processes: Processes
        self._warnings: list[str] = []
        self._left_at = 0
        self._is_stopped: Callable[[], bool] = bool

    @contextmanager
    def running(self) -> Iterator[None]:
        network = self._network
        processes = network.shared_state.start(0)
        assert isinstance(processes, Processes)
        self._processes = processes
        processes.open(self._plan.blueprint)
        try:
            self.files.append(processes.file)
            processes.on_frame = self._note_frame if self.on_frame else None
            for node in network.nodes:
                node.longest_timer = self._reaction
            yield
        finally:
            processes.close()

    async def start(self, is_stopped: Callable[[], bool]) -> int:
        """Leaves the network at time 0. Returns how long the routers were at work before it."""
        network, is_cold = self._network, self._plan.scenario.cold_start
        self._is_stopped = is_stopped
        network.boot(0 if is_cold else -_LEAD, keeps_shared_state=True)
        if not is_cold:
            with progress("settling"):
                await self._settle()
        lead = 0 if is_cold else network.now + _LEAD
        network.skip(-network.now)
        self._processes.is_under_way = True
        self.start_over()
        self._left_at = time.monotonic_ns()
        return lead

    async def allow(self, now: int) -> int:
        processes, nodes = self._processes, self._network.nodes
        for node in nodes:
            if not node.running:
                processes.halt(node.index)
        if self._left_at:
            # The first pause is long, but no time passes in it. Only the daemons' hellos can be missed.
            self.greatest_lag, self._left_at = max(time.monotonic_ns() - self._left_at - _FIRST_PAUSE, 0), 0
        lag_so_far = self.greatest_lag
        limit = await super().allow(now)
        if self._is_stopped():
            # Cutting a run short takes a while, but changes nothing in it.
            self.greatest_lag = lag_so_far
        for index, carry_out, is_reaction in processes.deeds() if processes.file in self.readable else ():
            node = nodes[index]
            node.now = now
            if is_reaction and isinstance(node, WitnessedNode):
                node.react(self.wall - now, carry_out)
            else:
                node.schedule(self.wall, call_router, carry_out, node.routes)
        return limit

    def add_to(self, summary: Summary) -> None:
        lag, wait = self.greatest_lag / MS, self._processes.longest_wait / MS
        summary["repeatable"] = False
        kept_time = lag <= MOST_LAG / MS and wait <= _MOST_WAIT_MS
        summary["daemons"] = RealDaemons(
            software=self._processes.software, greatest_lag_ms=lag, longest_wait_ms=wait, kept_time=kept_time
        )
        warnings = [*self._warnings, *self._processes.warnings()]
        if not kept_time:
            warnings.append(
                f"the run fell up to {max(lag, wait):,.0f} ms behind the wall clock, so it meets no "
                "expectation; give it a quieter machine, less traffic or a higher `sampling`"
            )
            for check in summary["expect"]:
                if check["ok"]:
                    check["ok"], check["because"] = False, FELL_BEHIND
        summary["notes"] += map(str, warnings)
        summary["warnings"] += map(str, warnings)

    async def _settle(self) -> None:
        network, processes = self._network, self._processes
        traffic, self._next_activity = self._next_activity, network.calendar.next_event_at
        give_up_at = network.now + max(_LONGEST_SETTLING, _REACTIONS_TO_WAIT * self._reaction)
        look_at, stuck_at = network.now, NEVER
        while not self._is_stopped():
            await network.calendar.run_until(await self.allow(network.now))
            if network.now < look_at:
                continue
            look_at = network.now + _LOOK_EVERY
            if not processes.is_still():
                stuck_at = NEVER
            elif (routes := count_working(network))[0] == routes[1]:
                break
            elif network.now > (stuck_at := min(stuck_at, network.now + self._reaction)):
                lacking = f"{routes[1] - routes[0]:,} of {routes[1]:,} pairs"
                self._warnings.append(Caveat(f"the daemons settled with no working route for {lacking}"))
                break
            if network.now > give_up_at:
                self._warnings.append(Caveat("the daemons had not settled when the traffic began"))
                break
        self._next_activity = traffic

    def _note_frame(self, direction: int, frame: bytes) -> None:
        assert self.on_frame
        now = self._network.nodes[self._network.channel_list[direction].target].now
        self.on_frame(direction, self.time_since_1970(now), frame)
