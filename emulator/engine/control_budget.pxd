cimport cython
from libc.stdint cimport int64_t

cdef int64_t SECOND, LEAST_BURST, BURST_PER_NODE_AND_PORT, MOST_BURST, PER_PORT_AND_SECOND
cdef int64_t PER_PORT_AND_PACKET


@cython.final
cdef class ControlBudget:
    cdef list _ports_by_node
    cdef int64_t _burst, _left, _since, _earned_by_packets

    @cython.locals(allowance=int64_t)
    cpdef start(self, list ports_by_node, int64_t now)
    cpdef spend(self, int64_t now)
    @cython.locals(seconds=double, by_time=double)
    cdef _renew(self, int64_t now)
    cdef int64_t _port_count(self)
    cdef int64_t _packets_allowance(self)
