cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.departures cimport Departures, nearest
from emulator.engine.kernel.sampled_queue cimport SampledQueue
from emulator.engine.kernel.transmitter cimport Transmitter
from emulator.engine.measures.monitor cimport Monitor
from emulator.network.packet cimport Packet
from emulator.routers.port cimport Port

cdef int64_t QUEUE_FULL, REFERENCE_SIZE, LONG_AGO, MS, NEVER, SECOND, DEEP_QUEUE, ORIGIN, _OBJECTS_OF_ONE_FEEDER


cdef class LinkQueue:
    cdef Port _port
    cdef Transmitter _transmitter
    cdef Monitor _monitor
    cdef double _most_packets, _most_bytes
    cdef public int64_t slack

    cpdef follow_speed(self, int64_t latency, int64_t now)
    cpdef int64_t admit(self, Packet packet, int64_t now)
    cpdef int64_t waiting(self, int64_t now)
    cpdef int64_t backlog(self, int64_t at)
    cpdef int64_t half_empty_at(self, int64_t now)
    cpdef lengthen(self, int64_t wait, int64_t now)
    cpdef retime(self, int64_t now, double slowdown)
    cpdef list empty(self)
    cpdef skip(self, int64_t length)
    cdef _expect_size(self, int64_t size)
    @cython.locals(queue=double)
    cdef _mark_congestion(self)


cdef class DropTail(LinkQueue):
    cdef Departures _departures
    cdef int64_t _longest_wait

    @cython.locals(byte_time=double)
    cpdef follow_speed(self, int64_t latency, int64_t now)
    @cython.locals(port=Port, transmitter=Transmitter, start=int64_t)
    cpdef int64_t admit(self, Packet packet, int64_t now)
    cdef bint _refuse(self, Packet packet, int64_t count, int64_t now)
    cpdef int64_t waiting(self, int64_t now)
    cpdef int64_t backlog(self, int64_t at)
    @cython.locals(half=double, departures=Departures)
    cpdef int64_t half_empty_at(self, int64_t now)
    @cython.locals(step=int64_t, leaves=int64_t)
    cpdef lengthen(self, int64_t wait, int64_t now)
    cpdef retime(self, int64_t now, double slowdown)
    cpdef list empty(self)
    cpdef skip(self, int64_t length)


cdef class SampledDropTail(DropTail):
    cdef double _places, _noticeable_spread
    cdef SampledQueue _sampled
    cdef int64_t _feeder, _in_a_row
    cdef object _outflow

    cpdef expect_samples(self, double noticeable_spread, draw)
    @cython.locals(least_spread=double, wait=int64_t)
    cpdef follow_speed(self, int64_t latency, int64_t now)
    cdef _follow_outflow(self)
    cdef _follow_bucket(self)
    @cython.locals(usual=int64_t)
    cdef _mark_congestion(self)
    @cython.locals(
        port=Port, sampled=SampledQueue, departures=Departures, start=int64_t, found=int64_t, left=int64_t,
        is_paced=bint,
    )
    cpdef int64_t admit(self, Packet packet, int64_t now)
    cdef bint _has_one_slow_feeder(self, Packet packet)
    cpdef bint has_rough_loss(self, bint is_dealt)
    @cython.locals(packet_time=double, wait=int64_t)
    cpdef int64_t waiting(self, int64_t now)
    cpdef int64_t half_empty_at(self, int64_t now)
    cpdef lengthen(self, int64_t wait, int64_t now)
    cpdef list empty(self)
    cpdef skip(self, int64_t length)
