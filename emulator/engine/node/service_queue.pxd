cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.sampled_queue cimport SampledQueue
from emulator.engine.measures.monitor cimport Monitor
from emulator.engine.node.node cimport Node
from emulator.network.packet cimport Packet
from emulator.routers.port cimport Port

cdef int64_t QUEUE_FULL, LONG_AGO, MS, REFERENCE_SIZE, SECOND


@cython.final
cdef class ServiceQueue:
    cdef public double gap
    cdef public Port port
    cdef Node _node
    cdef double _places
    cdef Monitor _monitor
    cdef SampledQueue _sampled
    cdef int64_t _waiting, _next_service, _served_until

    cpdef expect_samples(self, int64_t seed)
    @cython.locals(node=Node, queue=SampledQueue, now=int64_t, leaves=int64_t, port=Port)
    cpdef admit(self, Packet packet, Port came_by)
    cpdef _serve(self, Packet packet, Port came_by)
    cpdef clear(self)
    cpdef skip(self, int64_t length)
    cpdef int64_t wait(self, int64_t now)
