cimport cython
from libc.stdint cimport int64_t

from emulator.transport.tcp.round_trips cimport RoundTrips
from emulator.transport.tcp.scoreboard cimport Scoreboard, Transmission

cdef int64_t NONE, _DUP_THRESH, _RECOVERIES_TO_PERSIST
cdef double _ROUNDING_MS


@cython.final
cdef class Rack:
    cdef Scoreboard _board
    cdef RoundTrips _round_trips
    cdef int64_t _turn, _fack, _reo_wnd_mult, _reo_wnd_persist, _dsack_round
    cdef double _rtt
    cdef bint _reordering_seen

    @cython.locals(rtt=double, is_for_first_copy=bint)
    cpdef update(self, Transmission sent, double now)
    cpdef on_dsack(self)
    cpdef on_recovery_end(self)
    @cython.locals(sent=Transmission, remaining=double)
    cpdef double detect_loss(self, double now, bint is_recovering)
    cdef double _reo_wnd(self, bint is_recovering)
