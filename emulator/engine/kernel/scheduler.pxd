cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.calendar cimport Inbox, InboxEntry
from emulator.engine.kernel.channel cimport Channel
from emulator.engine.kernel.heap cimport Heap
from emulator.engine.kernel.queues cimport LinkQueue
from emulator.network.packet cimport Packet
from emulator.queues.interface cimport Discipline
from emulator.routers.port cimport Port

cdef int64_t MS, NEVER


cdef class _Departure(InboxEntry):
    cdef Scheduler _scheduler

    cpdef happen(self, Heap heap)
    cpdef list items(self)


cdef class Scheduler(LinkQueue):
    cdef Channel _channel
    cdef Inbox _inbox
    cdef Discipline _discipline
    cdef _Departure _departure
    cdef list _held
    cdef int64_t _count, _held_time, _leaves, _order, _present, _skipped
    cdef bint _is_booked, _owes_look
    cdef object _classes, _node_name

    cpdef follow_speed(self, int64_t latency, int64_t now)
    @cython.locals(port=Port, discipline=Discipline, free_at=int64_t)
    cpdef int64_t admit(self, Packet packet, int64_t now)
    @cython.locals(now=int64_t)
    cdef send_next(self, Heap heap)
    cpdef list held(self)
    cpdef int64_t waiting(self, int64_t now)
    cpdef int64_t backlog(self, int64_t at)
    cpdef int64_t half_empty_at(self, int64_t now)
    cpdef retime(self, int64_t now, double slowdown)
    cpdef list empty(self)
    cpdef skip(self, int64_t length)
    cdef int64_t _free_at(self)
    cdef double _most_time(self)
    cdef _hold(self, Packet packet)
    @cython.locals(place=int64_t, last=Packet)
    cdef _let_go(self, Packet packet)
    cdef _count_time(self, Packet packet, int64_t change)
    @cython.locals(packet=Packet)
    cdef Packet _take_next(self, int64_t now)
    @cython.locals(packet=Packet)
    cdef _send(self, int64_t now)
    cpdef _lose(self, Packet packet, int64_t reason)
    cdef _start_over(self)
    cdef _fail(self, error)
