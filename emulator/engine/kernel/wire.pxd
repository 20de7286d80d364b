cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.convoy cimport Convoy
from emulator.network.packet cimport Carried

cdef int64_t LONG_AGO, MS


cdef class Envelope(Carried):
    cdef public object message
    cdef public double flight_time
    cdef public int64_t count

    cdef fill(self, message, double flight_time, int64_t count)


@cython.final
cdef class LossStreams:
    cdef object _name
    cdef dict _streams

    cpdef double draw(self, kind)


@cython.final
cdef class Wire:
    # What a hop reads comes first.
    cdef public Convoy packets
    cdef public int64_t latency
    cdef public double loss
    cdef public LossStreams losses
    cdef public Convoy messages
    cdef int64_t _latest_arrives, _drift_from, _drifts_since
    cdef object _departed
    cdef public int64_t least_latency
    cdef double _drift

    @cython.locals(envelope=Envelope)
    cpdef put_message(self, message, int64_t count, int64_t due, int64_t order)
    cpdef move(self, int64_t latency, double drift, int64_t least, int64_t now)
    @cython.locals(latency=int64_t)
    cpdef follow_drift(self, int64_t now, int64_t leaves)
    @cython.locals(departed=set, convoy=Convoy)
    cpdef retime(self, int64_t latency, double byte_time, double slowdown, int64_t now)
