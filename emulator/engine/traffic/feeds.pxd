cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.convoy cimport Convoy
from emulator.network.cost_table cimport CostTable
from emulator.network.packet cimport Packet

cdef int64_t PICKS, NEVER, SECOND, _TIME, _SOURCE, _DESTINATION, _CONVERSATION, _OWN, _COLUMNS


cdef class BlockFeed:
    cdef public int64_t sent, stop, number
    cdef public object entrances
    cdef int64_t _class
    cdef int64_t _flow, _size, _conversations, _warmup, _max_hops, _first_order, _used, _block_length
    cdef object _salt, _network
    cdef CostTable _costs
    cdef int64_t[::1] _block

    cpdef replan(self, demand, plan)
    cpdef scale(self, double factor, int64_t now)
    @cython.locals(
        packets=list, time=int64_t, at=int64_t, size=int64_t, weight=int64_t, source=int64_t,
        destination=int64_t, cost=int64_t, conversation=int64_t, packet=Packet, entrance=Convoy,
    )
    cpdef list feed(self, int64_t until)
    @cython.locals(place=int64_t)
    cdef _set_block(self, columns)
    cdef int64_t _own_column(self)
    cdef int64_t _weight(self)
    cdef int64_t _packet_size(self)
    cdef int64_t _best_cost(self, int64_t source, int64_t destination, int64_t size)
    cdef _next_block(self)


cdef class DrawnFeed(BlockFeed):
    cdef double _factor, _own_seconds_then
    cdef int64_t _scaled_at
    cdef object _blocks, _seconds, _drawn
    cdef bint _is_silent

    cpdef scale(self, double factor, int64_t now)
    cdef double _seconds_until(self, int64_t now)
    cdef _placed(self, seconds, drawn)
    cdef _next_block(self)
    cdef _time_block(self)


cdef class SeriesFeed(DrawnFeed):
    cdef object _ends, _running, _before, _totals, _last_rows, _levels, _starts, _volumes

    @cython.locals(turn=int64_t)
    cdef double _volume_at(self, int64_t time)
    cdef double _seconds_until(self, int64_t now)
    cdef _placed(self, seconds, drawn)


cdef class TraceFeed(DrawnFeed):
    cdef int64_t _packet_size(self)
    cdef int64_t _best_cost(self, int64_t source, int64_t destination, int64_t size)


@cython.locals(kinds=dict)
cpdef feed_for(demand)
