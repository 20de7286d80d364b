"""What a transport implements, and what it may use. Times are in ms."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Final, Protocol

# IP's and TCP's, with no options.
HEADER_BYTES: Final = 40


class Timer:
    def set(self, delay: float) -> None:
        """Call back after this long, and not when it was set for before."""
        raise NotImplementedError

    def cancel(self) -> None:
        raise NotImplementedError


class Socket:
    """One end of one transfer. `size` is its bytes, or None if it is to send until `is_stopped`."""

    def __init__(self, size: int | None, segment_bytes: int, receive_window: int, min_rto: float) -> None:
        self.size, self.segment_bytes = size, segment_bytes
        self.receive_window, self.min_rto = receive_window, min_rto
        # A sender sets the first if it slows down for ECN's marks. The second is of the latest packet here.
        self.answers_marks = self.is_marked = False

    @property
    def now(self) -> float:
        raise NotImplementedError

    @property
    def is_stopped(self) -> bool:
        raise NotImplementedError

    def send(self, message: object, payload: int = 0, is_retransmission: bool = False) -> None:
        """To the other end, in a packet of `payload` bytes and a header. It is not copied."""
        raise NotImplementedError

    def timer(self, callback: Callable[[], object]) -> Timer:
        raise NotImplementedError

    def deliver(self, offset: int, length: int) -> None:
        """The receiver hands these bytes to its application. It is an error to skip or repeat any."""
        raise NotImplementedError

    def report(self, window: float, round_trip: float) -> None:
        """The sender's window in bytes, and its round trip, for the view and the record."""
        raise NotImplementedError


class TransferEnd(Protocol):
    def on_message(self, message: Any) -> None: ...


class Transport(ABC):
    """Makes the two ends of each transfer. They must share nothing but their packets."""

    @abstractmethod
    def sender(self, socket: Socket) -> TransferEnd:
        """Called as the transfer starts, so it should send its first packet."""

    @abstractmethod
    def receiver(self, socket: Socket) -> TransferEnd:
        """Called just before the first packet arrives."""
