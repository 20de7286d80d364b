"""What two neighbours find out about the link between them by exchanging hellos."""

from collections import deque
from typing import NamedTuple

from emulator.network.packet import REFERENCE_SIZE
from emulator.routers.port import Port

HELLO_BYTES = 32
LOSS_WINDOW_MS = 1_500.0
# Counted as delivered in every window, so that one hello lost on an idle link does not read as heavy loss.
LOSS_PRIOR_FRAMES = 10
WAIT_SMOOTHING_PER_PACKET = 0.02
WAIT_DECAY_WHILE_IDLE = 0.5


class Hello(NamedTuple):
    """The header of every message. The last four fields describe the direction from its reader."""

    booted_at: float
    number: int
    has_everything: bool
    missed: int
    deaf: bool
    latency: float
    loss: float


class Adjacency:
    """Liveness as in BFD, measured latency and loss, and numbering that reveals a lost message."""

    def __init__(self, port: Port, now: float) -> None:
        self.port = port
        self.latency = port.latency
        self.loss = 0.0
        self.smoothed_wait = 0.0
        self.owes_everything = True
        self.owes_reply = True
        self._booted_at = now
        self._said = 0
        self._said_everything_in = 0
        self._heard = 0
        self._missed = 0
        self._neighbour_booted_at: float | None = None
        self._deaf = self._neighbour_deaf = False
        self._alive_at = now + port.latency
        self._flight_time = port.latency
        self._counters: deque[tuple[float, int, int]] = deque()
        self._sent, self._waited = port.sent, port.waited

    @property
    def usable(self) -> bool:
        return self.port.up and not self._deaf and not self._neighbour_deaf

    @property
    def transmit_time(self) -> float:
        return REFERENCE_SIZE * self.port.byte_time

    def say_hello(self) -> Hello:
        """The next header. If `owes_everything` was set, the message must carry the sender's whole state."""
        self._said += 1
        everything, self.owes_everything, self.owes_reply = self.owes_everything, False, False
        if everything:
            self._said_everything_in = self._said
        loss = self._inbound_loss()
        return Hello(
            self._booted_at, self._said, everything, self._missed, self._deaf, self._flight_time, loss
        )

    def is_reboot(self, hello: Hello) -> bool:
        return self._neighbour_booted_at not in (None, hello.booted_at)

    def hear(self, hello: Hello, now: float) -> bool:
        """Take in a header. False if a later message has overtaken this one."""
        port = self.port
        if hello.booted_at != self._neighbour_booted_at:
            if self.is_reboot(hello):
                self.owes_everything = self.owes_reply = True
                self._counters.clear()
            self._neighbour_booted_at, self._heard, self._missed = hello.booted_at, 0, 0
        if hello.number <= self._heard:
            return False
        if hello.has_everything:
            self._missed = 0
        elif hello.number > self._heard + 1:
            self._missed, self.owes_reply = hello.number - 1, True
        self._heard = hello.number
        if hello.missed and hello.missed >= self._said_everything_in:
            self.owes_everything = self.owes_reply = True
        if self._deaf or port.flight_time != self._flight_time:
            self.owes_reply = True
        self._deaf, self._neighbour_deaf = False, hello.deaf
        self._alive_at, self._flight_time = now, port.flight_time
        self.latency, self.loss = hello.latency, hello.loss

        counters = self._counters
        counters.append((now, port.expected, port.received))
        while counters[0][0] < now - LOSS_WINDOW_MS:
            counters.popleft()
        return True

    def start_over(self) -> None:
        """Forget the link's past, and ask the neighbour to say everything again."""
        self._missed = self._heard
        self._counters.clear()
        self.owes_reply = True

    def is_silent(self, now: float, longer_than: float) -> bool:
        """Of hellos, on a link not yet given up."""
        return now - self._alive_at > longer_than and not self._deaf

    def has_gone_silent(self, now: float, hello_gap: float, dead_after: float) -> bool:
        """True once, when hellos have been missing for too long and nothing else has come of late."""
        if not self.is_silent(now, dead_after) or self.port.quiet <= hello_gap:
            return False
        # On a link known to be lossy, a few hellos lost in a row are no proof of a cut.
        if self._inbound_loss() and now - self._alive_at <= 2 * dead_after:
            return False
        self._deaf = True
        self.start_over()
        return True

    def is_overdue(self, now: float, hello_gap: float, after: float) -> bool:
        return self.is_silent(now, after) and self.port.quiet > hello_gap and not self._inbound_loss()

    def restart_waits(self) -> None:
        self.smoothed_wait, self._sent, self._waited = 0.0, self.port.sent, self.port.waited

    def measure_wait(self) -> None:
        """Fold the packets sent since the last call into the smoothed queue wait."""
        port = self.port
        if packets := port.sent - self._sent:
            mean = (port.waited - self._waited) / packets
            weight = 1 - (1 - WAIT_SMOOTHING_PER_PACKET) ** packets
            self.smoothed_wait += weight * (mean - self.smoothed_wait)
            self._sent, self._waited = port.sent, port.waited
        elif self.smoothed_wait:
            self.smoothed_wait *= WAIT_DECAY_WHILE_IDLE
        if self.smoothed_wait and not port.wait:
            self.smoothed_wait *= WAIT_DECAY_WHILE_IDLE

    def _inbound_loss(self) -> float:
        if not self._counters:
            return 0.0
        _, expected_then, received_then = self._counters[0]
        _, expected_now, received_now = self._counters[-1]
        expected = expected_now - expected_then
        lost = expected - (received_now - received_then)
        return lost / (max(expected, lost) + LOSS_PRIOR_FRAMES) if lost > 0 else 0.0
