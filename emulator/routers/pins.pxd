cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet
from emulator.routers.port cimport Port

cdef int64_t LONG_AGO, REFERENCE_SIZE, _LEAST_TO_SWEEP, _LARGEST_ACK, _LEAST_FULL_SEGMENT
cdef double inf, _KEPT_MS, _MEMORY


cdef class Pin


cpdef bint has_data(Packet packet)


@cython.final
cdef class PinnedLoad:
    cdef public Port port
    cdef public int64_t bytes, conversation
    cdef public double shared_at
    cdef int64_t _period, _count, _count_before
    cdef double _period_ends

    cpdef add(self, Packet packet, int64_t size, double now)
    cpdef count(self, Pin pin, double now, double period_ms)
    @cython.locals(is_among=bint)
    cpdef int64_t others(self, Pin pin, double now, double period_ms)
    @cython.locals(is_next=bint)
    cdef _begin_period(self, double now, double period_ms)


cdef class Pin:
    cdef public PinnedLoad load
    cdef public int64_t bytes, counted_in
    cdef public double used_at, review_at, review_bytes
    cdef public object notes


cdef class Pins:
    cdef public double pause_ms
    cdef public PinnedLoad passing
    cdef dict _by_destination, _loads
    cdef int64_t _pinned, _sweep_at
    cdef double _bytes, _senders

    @cython.locals(pin=Pin, load=PinnedLoad)
    cpdef Port follow(self, Packet packet, Port came_by, double now)
    @cython.locals(pin=Pin)
    cpdef Port exit_of(self, Packet packet, double now)
    @cython.locals(pin=Pin, load=PinnedLoad)
    cpdef pin(self, Packet packet, Port port, double now, double review_at, double review_bytes=*)
    @cython.locals(pins=dict, pin=Pin)
    cpdef Pin record_of(self, Packet packet, double now)
    cpdef double usual_bytes(self)
    cpdef PinnedLoad load_on(self, Port port)
    @cython.locals(pin=Pin)
    cpdef forget(self, int64_t destination)
    cpdef forget_port(self, Port port)
    cdef _carry(self, Packet packet, Pin pin, PinnedLoad load, double now)
    @cython.locals(pins=dict, pin=Pin)
    cdef Pin _live_pin(self, Packet packet, double now)
    @cython.locals(destination=int64_t, pins=dict, live=dict, oldest=double)
    cdef _sweep(self, double now)
