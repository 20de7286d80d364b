"""The ways to take part in a run from outside. At each pause they are called in this order."""

from typing import NamedTuple, Protocol

from emulator.engine.measures.monitor import PacketRecord
from emulator.engine.measures.outcomes import Outcomes
from emulator.network.packet import Packet
from emulator.network.units import NEVER
from emulator.planning.arcs import Floats


class Skip(NamedTuple):
    """Quiet time that was not played, and how the packets that were sent in it ended."""

    length: int
    outcomes: Outcomes
    # By row of those, the ns that filling queues add to the delay between the skip's start and its end.
    delay_growth: Floats


class Checkpoint(Protocol):
    """A time at which the run waits, before that time's changes. At 0, the routers have settled."""

    at: int

    async def wait(self) -> None:
        """May switch the run to another plan, and must move `at` on."""


class Observer:
    """Reads a run as it goes. Its last pause may be past the scenario's end, after the run-out."""

    # If none does, the lists of packets that have ended are empty, and the run is quicker.
    reads_packets = True

    def on_pause(self, ended: list[PacketRecord], changed: bool) -> None:
        """With the packets that have ended since the last, and whether the plan has changed anything."""

    def next_pause(self) -> int:
        return NEVER

    def on_offered(self, packets: list[Packet]) -> None:
        """Before they leave their sources."""

    def on_skip(self, skip: Skip) -> None:
        """A pause follows, at the end of the skipped time."""


class Controller(Protocol):
    async def hold(self, now: int) -> int:
        """May keep the run waiting, replan it or stop it. Returns the latest time for the next pause."""


class Clock(Protocol):
    async def allow(self, now: int) -> int:
        """Waits if need be, and returns the time up to which the run may go on."""
