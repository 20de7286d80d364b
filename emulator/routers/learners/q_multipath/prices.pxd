cimport cython
from libc.stdint cimport int64_t

from emulator.routers.pins cimport PinnedLoad, Pins
from emulator.routers.port cimport Port

cdef int64_t REFERENCE_SIZE, PACKETS_TO_TRUST, _OBJECTS_TO_TRUST, _HALF_LIFT, _STEADIER
cdef double _MOST_EXCESS, _HIGHEST, _KNEE, _STEEPNESS, _USE_TO_WAKE, _TCP_HEADROOM, _TCP_PACE
cdef double _NO_ROOM_NEARBY, _SPILLING, _FARTHEST_MS
cdef double _QUEUES_FROM, _QUEUES_TO, _SLIGHT_WAIT, _SWING, _LEAST_GAIN, _REGAIN
cdef double _SLIGHT_DROPS, _SCALES_FOR_DROPS, _LEAST_MEMORY_MS, _MOST_MEMORY_MS, _MEMORY_GROWTH
cdef double _FORGIVEN_IN_MS, _IMAGINED_USE, _PROBATION_MS, _FLOOD
cdef int64_t _IMAGINED_PACKETS


cpdef double lifted_target(double target, double price, double scale)


@cython.locals(excess=double)
cpdef double next_price(double price, double use, double target, double rate, double scale)


cpdef double toll(double price, double use, double scale)


cpdef double marginal_wait(double use)


@cython.locals(wait=double)
cpdef double queueing_toll(double use, double packet_time, double scale)


@cython.final
cdef class Damper:
    cdef public double gain
    cdef bint _is_rising
    cdef double _extreme

    cpdef watch(self, double level)


@cython.final
cdef class Drops:
    cdef double _excess, _offered, _dropped, _memory_ms, _dropping_for

    cpdef forget(self)
    @cython.locals(kept=double, imagined=double, share=double, was_tolled=bint, growth=double)
    cpdef add(self, double offered, double dropped, double span, double byte_time)
    cpdef double toll(self, double scale)


@cython.final
cdef class ExitMeter:
    cdef public Port port
    cdef Pins _pins
    cdef Damper _damper
    cdef Drops _drops
    cdef PinnedLoad _pinned
    cdef int64_t _pinned_bytes, _offered, _sent, _refused
    cdef double _tcp_share, _read_at, _packet_size, _steady_use
    cdef bint _tolls_drops, _is_last_resort
    cdef public double use, price, toll, trust, turned_away, open_loop_use

    cpdef bint is_busy(self, double scale)
    cpdef bint has_room_nearby(self, double scale)
    @cython.locals(
        port=Port, span=double, offered=int64_t, packets=int64_t, enough=double, in_objects=double,
        pinned=int64_t, refused=double, open_loop=double, steady_trust=double,
    )
    cpdef read(self, double now)
    cpdef note_others(self, double surcharge, double scale)
    @cython.locals(headroom=double, pace=double, step=double, highest=double)
    cpdef reprice(self, double target, double rate, double scale)
    @cython.locals(use=double)
    cdef double _queueing_toll(self, double scale)
