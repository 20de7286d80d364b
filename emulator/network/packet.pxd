cimport cython
from libc.stdint cimport int64_t


@cython.trashcan(True)
cdef class Carried:
    cdef public int64_t due, order
    cdef public Carried behind


cdef class Packet(Carried):
    # What a hop reads comes first, as on a large network it waits mostly for memory.
    cdef public int destination, hops
    cdef public int64_t hop_limit, size, weight, cost
    cdef public int conversation, source, place_held, last_channel
    cdef public bint is_tcp
    cdef public short traffic_class
    cdef public signed char arrivals, ecn
    cdef public double queued_at
    cdef public int64_t flow, number, sent_at, best_cost
    cdef public object hidden_wait, outflow, tag, message, recipient, trace

    cpdef begin(
        self, int64_t flow, int64_t number, int64_t source, int64_t destination, int64_t size,
        int64_t sent_at, int64_t best_cost, int64_t hop_limit, int64_t conversation, int64_t weight,
    )
    cpdef hide_wait(self, wait)


cdef class LostPart(Packet):
    cdef public Packet whole
