cimport cython
from libc.stdint cimport int64_t

cdef int64_t _FIRST_SLOTS, _CELLS


@cython.final
cdef class Buckets:
    cdef int64_t _slots, _free
    cdef double[::1] _cells

    @cython.locals(slot=int64_t)
    cpdef int64_t find(self, int64_t number)
    cpdef int64_t exit_at(self, int64_t slot) except? -2
    cpdef double used_at(self, int64_t slot)
    cpdef use(self, int64_t slot, int64_t exit_place, double now)
    cdef _start_over(self, int64_t slots)
    @cython.locals(slots=int64_t, slot=int64_t, at=int64_t)
    cdef _grow(self)
