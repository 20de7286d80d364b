# cython: boundscheck=False, wraparound=False, overflowcheck=False, nonecheck=False
"""When the packets in a queue will have left it, earliest first, in a ring that allocates only to grow."""

from array import array

from emulator.network.units import NEVER

_NO_ROOM = array("q")


class Departures:
    """`latest` is kept apart from those ahead of it, so that an idle link never touches the ring."""

    __slots__ = ("_first", "_room", "_times", "ahead", "latest")

    def __init__(self, latest: int) -> None:
        self.latest = latest
        self.ahead = self._first = self._room = 0
        self._times = _NO_ROOM

    def make_way(self, now: int, most_ahead: float) -> bool:
        """For a new `latest`, unless that many would then be ahead of it."""
        while self.ahead and self._times[self._first] <= now:
            self._first, self.ahead = self._position(1), self.ahead - 1
        if self.latest > now:
            if self.ahead >= most_ahead:
                return False
            if self.ahead == self._room:
                self._grow()
            self._times[self._position(self.ahead)] = self.latest
            self.ahead += 1
        return True

    def time_at(self, place: int) -> int:
        """Of those ahead, from the earliest."""
        return self._times[self._position(place)]

    def count_after(self, time: int) -> int:
        if self.latest <= time:
            return 0
        low, high = 0, self.ahead
        while low < high:
            middle = (low + high) >> 1
            if self.time_at(middle) <= time:
                low = middle + 1
            else:
                high = middle
        return self.ahead - low + 1

    def retime(self, now: int, slowdown: float) -> None:
        for place in range(self.ahead):
            self._times[self._position(place)] = retimed(self.time_at(place), now, slowdown)
        self.latest = retimed(self.latest, now, slowdown)

    def delay_all(self, length: int) -> None:
        for place in range(self.ahead):
            self._times[self._position(place)] += length
        self.latest += length

    def _position(self, place: int) -> int:
        return (self._first + place) & (self._room - 1)

    def _grow(self) -> None:
        # Twice over, the ring has its times in a row from `_first` on.
        self._times = array("q", bytes(self._times) * 2) if self._room else array("q", [0] * 8)
        self._room = len(self._times)


def retimed(leaves: int, now: int, slowdown: float) -> int:
    return now + round((leaves - now) * slowdown) if leaves > now else leaves


def nearest(time: float) -> int:
    """As `round` of what is not negative, which compiled code would call through Python."""
    whole = int(time) if time < NEVER else NEVER
    return whole + (time - whole > 0.5 or (time - whole == 0.5 and whole % 2 == 1)) * (whole < NEVER)
