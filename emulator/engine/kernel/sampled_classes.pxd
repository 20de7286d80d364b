cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.calendar cimport Inbox, InboxEntry
from emulator.engine.kernel.channel cimport Channel
from emulator.engine.kernel.departures cimport Departures
from emulator.engine.kernel.heap cimport Heap
from emulator.engine.kernel.queues cimport LinkQueue
from emulator.engine.kernel.sampled_queue cimport SampledQueue
from emulator.engine.kernel.scheduler cimport Scheduler
from emulator.engine.kernel.transmitter cimport Transmitter
from emulator.network.packet cimport Packet

cdef int64_t IN_BURSTS, QUEUE_FULL, MS, NEVER, _OBJECTS_A_SHARE, _LOOKS_A_SHARE
cdef double inf, STARVED, _BACKLOGGED, _FALL


@cython.final
cdef class _ClassLane:
    cdef public SampledQueue queue
    cdef public Departures departures
    cdef public double work, recent_load, served, waiting_work, usual_wait, assumed_load
    cdef public object waiting, spread
    cdef public bint is_starved

    cpdef bint has_fallen_from(self, double load)


cdef class _Release(InboxEntry):
    cdef SampledClasses _link

    cpdef happen(self, Heap heap)
    cpdef list items(self)


cdef class SampledClasses(LinkQueue):
    cdef Channel _channel
    cdef Inbox _inbox
    cdef Scheduler _exact
    cdef _Release _release
    cdef tuple _quanta
    cdef list _lanes
    cdef object _outflow, _draw
    cdef bint _is_booked, _is_rough
    cdef int64_t _order, _drained_at, _control_bytes, _until_sum, _congested_past
    cdef double _object_time, _least_spread, _noticeable_spread

    cpdef follow_speed(self, int64_t latency, int64_t now)
    cpdef int64_t admit(self, Packet packet, int64_t now)
    @cython.locals(now=int64_t, due=int64_t, lane=_ClassLane, packet=Packet)
    cdef release(self, Heap heap)
    cpdef int64_t waiting(self, int64_t now)
    cpdef int64_t backlog(self, int64_t at)
    cpdef int64_t half_empty_at(self, int64_t now)
    cpdef retime(self, int64_t now, double slowdown)
    cpdef list empty(self)
    cpdef skip(self, int64_t length)
    @cython.locals(
        transmitter=Transmitter, since=int64_t, unsent=int64_t, control=int64_t, place=int64_t, lane=_ClassLane,
        free=double, drained=list, fading=double, is_shut_out=bint, work=double,
    )
    cdef _drain(self, int64_t now)
    cdef double _share_time(self)
    @cython.locals(lane=_ClassLane)
    cdef double _share(self, int64_t place)
    @cython.locals(
        each=double, place=int64_t, lane=_ClassLane, work=double, queue=SampledQueue, wait=int64_t, ahead=double,
        refused=int64_t, room=double,
    )
    cdef _take(self, Packet packet, int64_t now)
    @cython.locals(lane=_ClassLane, hidden=double, due=int64_t)
    cdef _hold(self, int64_t place, Packet packet, double ahead, int64_t now)
    @cython.locals(soonest=double, place=int64_t, lane=_ClassLane, left=double)
    cdef int64_t _next_release(self, int64_t now)
    @cython.locals(transmitter=Transmitter, departures=Departures, start=int64_t)
    cdef _send(self, _ClassLane lane, Packet packet, int64_t now, int64_t hidden)
    @cython.locals(fullest=_ClassLane, lane=_ClassLane, slack=int64_t)
    cdef _tell_port(self, int64_t now)
