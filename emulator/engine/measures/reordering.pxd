cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet

cdef int64_t _CELLS, _FIRST_SLOTS


@cython.final
cdef class Reordering:
    cdef int64_t _forget_at, _slots, _remembered
    cdef int64_t[::1] _cells

    @cython.locals(flow=int64_t, key=int64_t, at=int64_t)
    cpdef bint was_overtaken(self, Packet delivered)
    @cython.locals(
        kept=dict, count=int64_t, packet=Packet, at=int64_t, flow=int64_t, key=int64_t, number=int64_t,
    )
    cpdef forget_all_but(self, under_way)
    cdef _start_over(self, int64_t slots)
    @cython.locals(mixed=int64_t, at=int64_t)
    cdef int64_t _find(self, int64_t flow, int64_t key)
    cdef _add(self, int64_t flow, int64_t key, int64_t number)
    cdef _put(self, int64_t at, int64_t flow, int64_t key, int64_t number)
    @cython.locals(slot=int64_t)
    cdef _grow(self)


cdef int64_t _conversation(Packet packet)
