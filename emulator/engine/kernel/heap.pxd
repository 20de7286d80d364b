cimport cython
from libc.stdint cimport int64_t

cdef int64_t NEVER


@cython.final
cdef class Heap:
    cdef public int64_t size, first_time
    cdef public list members
    cdef int64_t[::1] _cells

    cpdef first(self)
    @cython.locals(place=int64_t, number=int64_t)
    cpdef int64_t add(self, member, int64_t time, int64_t order)
    @cython.locals(last=int64_t, moved=int64_t, hole=int64_t)
    cpdef remove(self, int64_t number)
    cpdef change(self, int64_t number, int64_t time, int64_t order)
    @cython.locals(place=int64_t)
    cpdef delay_all(self, int64_t length)
    @cython.locals(start=int64_t, parent=int64_t, child=int64_t, left=int64_t)
    cdef void _settle(self, int64_t hole, int64_t number, int64_t time, int64_t order) noexcept
    @cython.locals(at=int64_t)
    cdef inline bint _is_before(self, int64_t place, int64_t time, int64_t order) noexcept
    @cython.locals(at=int64_t)
    cdef inline int64_t _move(self, int64_t place, int64_t hole) noexcept
    @cython.locals(at=int64_t)
    cdef inline void _put(self, int64_t place, int64_t number, int64_t time, int64_t order) noexcept
    @cython.locals(room=int64_t, number=int64_t)
    cdef _grow(self)
