cimport cython
from libc.stdint cimport int64_t

cdef int64_t NEVER


@cython.final
cdef class Departures:
    cdef public int64_t latest, ahead
    cdef int64_t _first, _room
    cdef int64_t[::1] _times

    cpdef bint make_way(self, int64_t now, double most_ahead)
    cpdef int64_t time_at(self, int64_t place)
    @cython.locals(low=int64_t, high=int64_t, middle=int64_t)
    cpdef int64_t count_after(self, int64_t time)
    @cython.locals(place=int64_t)
    cpdef retime(self, int64_t now, double slowdown)
    @cython.locals(place=int64_t)
    cpdef delay_all(self, int64_t length)
    cdef int64_t _position(self, int64_t place)
    cdef _grow(self)


cpdef int64_t retimed(int64_t leaves, int64_t now, double slowdown)
@cython.locals(whole=int64_t)
cpdef int64_t nearest(double time)
