cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.departures cimport Departures, nearest
from emulator.routers.port cimport Port

cdef int64_t LONG_AGO, MS, NEVER, CONTROL_QUEUE


@cython.final
cdef class Transmitter:
    # What a hop reads comes first.
    cdef public int64_t size, time, packets, bytes
    cdef Port _port
    cdef public int64_t messages, message_bytes, unsent_bytes
    cdef int64_t _timed_bytes
    cdef double _busy_time
    cdef Departures _control
    cdef public double byte_time, bandwidth

    cpdef set_speed(self, double bandwidth)
    cpdef expect_size(self, int64_t size)
    cpdef int64_t time_for(self, int64_t size)
    cpdef double busy_time(self)
    cdef int64_t _offered_bytes(self)
    cpdef count_on_from(self, Transmitter old)
    @cython.locals(control=Departures, port=Port, time=int64_t)
    cpdef int64_t admit_message(self, int64_t size, int64_t now, int64_t idle_since)
    cpdef cut(self, int64_t now, int64_t idle_since, bint keeps_control)
    cpdef retime(self, int64_t now, double slowdown)
    cpdef skip(self, int64_t length)
