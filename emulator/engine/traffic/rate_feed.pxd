cimport cython
from libc.stdint cimport int64_t

from emulator.engine.traffic.feeds cimport BlockFeed, DrawnFeed
from emulator.network.packet cimport Packet

cdef int64_t GOLDEN_STEP, PICKS, EVENLY, RANDOM, NEVER, SECOND, _SMALLEST_BLOCK, _LARGEST_BLOCK
cdef int64_t _LONGEST_BLOCK
cdef double LEAST_RATE


cdef class RateFeed(BlockFeed):
    cdef public object pairs, weights
    cdef public bint is_random
    cdef object _seed, _rng, _slots, _places
    cdef int64_t _since, _drawn_until
    cdef DrawnFeed _in_full
    cdef double _scale_in_full

    cpdef replan(self, demand, plan)
    @cython.locals(packets=list, packet=Packet)
    cpdef list feed(self, int64_t until)
    @cython.locals(count=int64_t, is_in_full=bint)
    cpdef restart(self, int64_t now, pairs, weights, double scale)
    cpdef skip(self, int64_t now, int64_t length)
    cpdef conversations(self, rows, places)
    @cython.locals(source=DrawnFeed, packets=list)
    cdef list _fed_in_full(self, int64_t until)
    cdef int64_t _weight(self)
    cdef _move_on(self, int64_t now)
    @cython.locals(total=double, size=double, start=int64_t)
    cdef _next_block(self)
