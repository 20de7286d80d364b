cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet
from emulator.queues.codel cimport CoDel, ControlledQueue
from emulator.queues.rounds cimport Round

cdef int64_t HASHES, _MOST_DROPS_AT_ONCE


cdef class _FlowQueue(ControlledQueue):
    cdef public int64_t credits, number, place
    cdef public bint is_active


cdef class FqCoDel(CoDel):
    cdef int64_t _flows, _quantum, _packets, _salt, _most_in_one
    cdef list _queues
    cdef Round _new, _old
    cdef _FlowQueue _spare
    cdef unsigned short[::1] _places

    cpdef start(self)
    @cython.locals(queue=_FlowQueue, most_bytes=double, fattest=ControlledQueue, head=Packet)
    cpdef enqueue(self, Packet packet, double now)
    @cython.locals(turns=Round, queue=_FlowQueue, has_credit=bint, packet=Packet)
    cpdef Packet dequeue(self, double now)
    @cython.locals(mixed=int64_t, number=int64_t, place=int64_t, known=_FlowQueue, queue=_FlowQueue)
    cdef _FlowQueue _queue_of(self, Packet packet)
    @cython.locals(fattest=ControlledQueue, queue=_FlowQueue)
    cdef ControlledQueue _fattest(self)
    cdef Packet _pop(self, ControlledQueue queue)
