cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet
from emulator.routers.learners.q_multipath.adjacency cimport Neighbour
from emulator.routers.learners.q_multipath.idle_routes cimport IdleRoutes
from emulator.routers.learners.q_multipath.table cimport SplitTable
from emulator.routers.pins cimport Pin, Pins
from emulator.routers.port cimport Port
from emulator.routers.split cimport Split

cdef double inf, DRAINED_MS, _TIME_TO_MOVE, _LEAST_FREE
cdef int64_t _INITIAL_WINDOW, _PAUSES_TO_REVIEW, _LEAST_REVIEW_MS, _LONG


cdef class TransferPlacer:
    cdef object _router, _windows
    cdef IdleRoutes _routes
    cdef SplitTable _table
    cdef Pins _pins

    @cython.locals(pins=Pins, now=double, pin=Pin, present=Port, port=Port, review_ms=double, review_at=double)
    cpdef Port place(self, Packet packet, Port came_by, Split split)
    @cython.locals(
        d=int64_t, size=double, round_trips=double, window=double, choices=list, q=double, surcharge=double,
        port=Port, wait=double, byte_time=double, time=double,
    )
    cdef Port _quickest(self, Packet packet, Pin pin, Port present, Port came_by)
    @cython.locals(round_trip=double, shortest=double)
    cdef _gauge(self, Packet packet, Pin pin, Port port)
    @cython.locals(now=double)
    cdef _measure_window(self, Packet packet, Pin pin)
    @cython.locals(y=Neighbour, d=int64_t)
    cdef double _round_trip(self, Packet packet, Port port)
    @cython.locals(behind=double)
    cdef double _shortest(self, Packet packet)
    @cython.locals(pins=Pins, others=int64_t, free=double, beyond=double)
    cdef double _byte_time(self, int64_t d, Pin pin, Port port, double surcharge)
