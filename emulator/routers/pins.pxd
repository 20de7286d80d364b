cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet
from emulator.routers.port cimport Port

cdef int64_t LONG_AGO, _LEAST_TO_SWEEP, _LARGEST_ACK


@cython.final
cdef class PinnedLoad:
    cdef public Port port
    cdef public int64_t bytes, conversation
    cdef public double shared_at

    cpdef add(self, Packet packet, double now)


@cython.final
cdef class _Pin:
    cdef public PinnedLoad load
    cdef public double used_at, review_at


cdef class Pins:
    cdef public double pause_ms
    cdef dict _by_destination, _loads
    cdef int64_t _pinned, _sweep_at

    @cython.locals(pin=_Pin)
    cpdef Port follow(self, Packet packet, Port came_by, double now)
    @cython.locals(pin=_Pin)
    cpdef Port exit_of(self, Packet packet, double now)
    @cython.locals(pin=_Pin)
    cpdef pin(self, Packet packet, Port port, double now, double review_at)
    cpdef PinnedLoad load_on(self, Port port)
    cpdef forget(self, int64_t destination)
    cpdef forget_port(self, Port port)
    @cython.locals(pins=dict, pin=_Pin)
    cdef _Pin _live_pin(self, Packet packet, double now)
    @cython.locals(destination=int64_t, pins=dict, live=dict)
    cdef _sweep(self, double now)
