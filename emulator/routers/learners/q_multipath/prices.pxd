cimport cython
from libc.stdint cimport int64_t

from emulator.routers.pins cimport PinnedLoad, Pins
from emulator.routers.port cimport Port

cdef int64_t REFERENCE_SIZE, PACKETS_TO_TRUST, _OBJECTS_TO_TRUST, _HALF_LIFT
cdef double _MOST_EXCESS, _KNEE, _USE_TO_WAKE, _TCP_HEADROOM


@cython.final
cdef class PriceResponse:
    cdef public double headroom, pace, steepness, highest


cdef double _between(double open_loop, double tcp, double share)


cpdef double lifted_target(double target, double price, double scale)


@cython.locals(lifted=double, excess=double)
cpdef double next_price(
    double price, double use, double target, double rate, double scale, PriceResponse response,
)


cpdef double toll(double price, double use, double scale, PriceResponse response)


@cython.final
cdef class ExitMeter:
    cdef public Port port
    cdef Pins _pins
    cdef PinnedLoad _pinned
    cdef int64_t _pinned_bytes, _offered, _sent
    cdef double _tcp_share, _read_at, _packet_size
    cdef public double use, price, toll, trust, turned_away

    cpdef bint is_busy(self)
    @cython.locals(
        port=Port, span=double, offered=int64_t, packets=int64_t, enough=double, in_objects=double,
        pinned=int64_t,
    )
    cpdef read(self, double now)
    @cython.locals(response=PriceResponse)
    cpdef reprice(self, double target, double rate, double scale)
