cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet

cdef int64_t IN_BURSTS, RANDOM, LONG_AGO, NEVER, _SPILL_OBJECTS, _FIRST_LOOK, _OBJECTS_A_LOOK, _OBJECTS_A_NOTE
cdef int64_t _OBJECTS_BY_CHANCE, _OBJECTS_TO_TRUST, _LOOKS_TO_SETTLE, _LOOKS_A_SUM
cdef double _LONGEST_GRAIN, _ROOM_MEMORY, _MEMORY, TELLING_LOSS, _TELLING_LOSS_OF_TRAINS


@cython.final
cdef class _Arrivals:
    cdef public double span, work, burst_work, chance, bytes
    cdef public dict packets, random_bytes, ways_in

    @cython.locals(own=dict, old=dict, key=int64_t, amount=double)
    cpdef add_faded(self, _Arrivals earlier)


@cython.final
cdef class SampledQueue:
    cdef public int64_t refused, delay, slack, longest_wait
    cdef public object hidden_wait, outflow, offer
    cdef public double object_time
    cdef public bint has_lost_much, is_rough, is_of_class
    cdef double _places, _most_bytes, _byte_time, _packet_time, _least_spread, _size, _spill, _recent_object
    cdef double _mean_room, _burst_backlog, _owed, _loss, _spare
    cdef object _draw, _spread
    cdef int64_t _room_at, _burst_at, _looked_at, _stale_at, _until_note, _until_look, _steady_looks
    cdef int64_t _usual_wait
    cdef _Arrivals _latest, _remembered

    @cython.locals(slowdown=double, room=double)
    cpdef int64_t set_speed(self, double byte_time, double packet_time, double least_spread, int64_t wait)
    cpdef empty(self)
    cpdef skip(self, int64_t length)
    cpdef int64_t usual_delay(self, int64_t wait)
    cpdef int64_t make_room(self, double work, int64_t size, int64_t wait)
    @cython.locals(
        each=double, weight=int64_t, work=double, delay=int64_t, burst_wait=int64_t, kept=int64_t,
        room=double, paid=int64_t,
    )
    cpdef int64_t admit(self, Packet packet, int64_t wait, int64_t now)
    @cython.locals(since=int64_t, fading=double, share=double)
    cdef int64_t _fitting(self, int64_t weight, double each, double room, int64_t now)
    @cython.locals(latest=_Arrivals, backlog=double, since=int64_t, beside=double)
    cdef int64_t _behind_bursts(self, Packet packet, double work, int64_t now)
    @cython.locals(each=double, grain=double, slack=int64_t)
    cdef int64_t _fit(self, double object_time, int64_t wait)
    cdef _forget_load(self)
    @cython.locals(latest=_Arrivals, size=double, is_due=bint)
    cdef int64_t _note(self, Packet packet, int64_t wait, int64_t now)
    @cython.locals(seen=_Arrivals, before=_Arrivals, span=int64_t, noise=double, is_low=bint)
    cdef int64_t _look(self, int64_t wait, int64_t now)
