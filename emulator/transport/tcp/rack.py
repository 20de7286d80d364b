"""RACK (RFC 8985, section 6): a segment is lost if one sent after it arrived long enough ago."""

from typing import Final

from emulator.transport.tcp.round_trips import RoundTrips
from emulator.transport.tcp.scoreboard import Scoreboard, Transmission
from emulator.transport.tcp.segments import NONE

_DUP_THRESH: Final = 3
_RECOVERIES_TO_PERSIST: Final = 16
# Timers have whole nanoseconds.
_ROUNDING_MS: Final = 1e-5


class Rack:
    def __init__(self, board: Scoreboard, round_trips: RoundTrips) -> None:
        self._board, self._round_trips = board, round_trips
        # Of the most recently sent segment that has arrived.
        self._turn, self._rtt = 0, 0.0
        self._fack = NONE
        self._reordering_seen = False
        self._reo_wnd_mult, self._reo_wnd_persist, self._dsack_round = 1, 0, NONE

    def update(self, sent: Transmission, now: float) -> None:
        """Steps 2 and 3, for a segment that is newly acknowledged."""
        rtt = now - sent.sent_at
        if sent.number > self._fack:
            self._fack = sent.number
        elif not sent.is_retransmission:
            self._reordering_seen = True
        is_for_first_copy = sent.is_retransmission and rtt < self._round_trips.least
        if sent.turn > self._turn and not is_for_first_copy:
            self._turn, self._rtt = sent.turn, rtt

    def on_dsack(self) -> None:
        """Step 4. A needless retransmission widens the reordering window, once in each round trip."""
        if self._board.una >= self._dsack_round:
            self._dsack_round = self._board.nxt
            self._reo_wnd_mult += 1
            self._reo_wnd_persist = _RECOVERIES_TO_PERSIST

    def on_recovery_end(self) -> None:
        self._reo_wnd_persist -= 1
        if self._reo_wnd_persist <= 0:
            self._reo_wnd_mult = 1

    def detect_loss(self, now: float, is_recovering: bool) -> float:
        """Step 5. Returns how long until another would count as lost, or 0."""
        while (sent := self._board.oldest_in_pipe()) is not None and sent.turn < self._turn:
            remaining = sent.sent_at + self._rtt + self._reo_wnd(is_recovering) - now
            if remaining > _ROUNDING_MS:
                return remaining
            self._board.mark_lost(sent)
        return 0.0

    def _reo_wnd(self, is_recovering: bool) -> float:
        if not self._reordering_seen and (is_recovering or self._board.sacked() >= _DUP_THRESH):
            return 0.0
        return min(self._reo_wnd_mult * self._round_trips.least / 4, self._round_trips.srtt)
