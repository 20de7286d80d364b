cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.queues cimport LinkQueue
from emulator.engine.kernel.transmitter cimport Transmitter
from emulator.engine.kernel.wire cimport Wire
from emulator.engine.measures.monitor cimport Monitor
from emulator.network.packet cimport Packet
from emulator.routers.port cimport Port

cdef int64_t LINK_DOWN, LINK_LOSS, REFERENCE_SIZE, MS, NEVER, NOBODY
cdef double DRAINED_METRIC


@cython.final
cdef class Channel:
    # What a hop reads comes first.
    cdef public LinkQueue queue
    cdef public Port port
    cdef public Transmitter transmitter
    cdef public Wire wire
    cdef public bint up, moves
    cdef bint _is_followed
    cdef public object link, way
    cdef Port _far_port
    cdef public int64_t source, target, index, down_reason, blame_for_down, blame_for_loss
    cdef public bint signal_up, carries_control, is_drained, is_ending, is_latency_set
    cdef public bint is_metric_set
    cdef public double metric
    cdef bint _is_traced, _control_is_instant
    cdef public dict bytes_towards
    cdef public bytearray destinations
    cdef int64_t _messages_before
    cdef double _lost_in_part
    cdef Monitor _monitor

    @cython.locals(start=int64_t)
    cpdef send_packet(self, Packet packet, int64_t now, int64_t order)
    @cython.locals(transmitter=Transmitter, wire=Wire, cost=int64_t)
    cpdef transmit(self, Packet packet, int64_t now, int64_t start)
    @cython.locals(towards=dict)
    cdef _note(self, Packet packet, int64_t start, int64_t arrives)
    @cython.locals(lost=int64_t)
    cdef bint _survives(self, Packet packet, int64_t now)
    @cython.locals(
        transmitter=Transmitter, wire=Wire, lost_in_part=int64_t, left=int64_t, packets_ahead=int64_t,
        count=int64_t,
    )
    cpdef send_message(self, message, int64_t size, int64_t now, int64_t order)
    @cython.locals(transmitter=Transmitter, slowdown=double)
    cpdef set_quality(self, int64_t latency, double bandwidth, double loss, int64_t now)
    @cython.locals(port=Port)
    cpdef move(self, int64_t latency, double drift, int64_t least, int64_t now)
    cpdef take_over(self, Channel old)
    cpdef cut(self, int64_t now)
    cpdef skip(self, int64_t length)
    cpdef follow(self, bint is_traced, bint measures_splits)
    cpdef int64_t cost(self, int64_t size)
    cpdef int64_t waiting(self, int64_t now)
    @cython.locals(sent=Transmitter)
    cpdef counters(self)
