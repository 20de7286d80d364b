cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.heap cimport Heap
from emulator.engine.kernel.wakeup cimport Wakeup

cdef int64_t LONG_AGO, NEVER, _AWAKE, _COUNTER_BITS, _MOST_SENDERS


cdef class Receiver:
    cpdef receive(self, item, came_by)


cdef class LocalTime(Receiver):
    cdef public int64_t now


cpdef int64_t first_order(int64_t origin)


cdef class InboxEntry:
    cdef public int64_t number

    cpdef happen(self, Heap heap)
    cpdef list items(self)
    cpdef delay(self, int64_t length)


cdef class Pending(InboxEntry):
    cdef public int64_t order
    cdef public object handler, item, port

    cpdef happen(self, Heap heap)
    cpdef list items(self)


@cython.final
cdef class _Sender:
    cdef public Inbox inbox
    cdef public int64_t latency
    cdef public _Sender next


cdef class Inbox(Wakeup):
    cdef Heap _agenda
    cdef _Sender _nearest
    cdef int64_t _longest_turn
    cdef public int64_t index, due, lookahead, horizon
    cdef public Heap heap

    cpdef listen_to(self, list senders, int64_t longest_turn)
    @cython.locals(due=int64_t, sender=_Sender, horizon=int64_t, other=Inbox, acts_at=int64_t)
    cpdef take_turn(self, int64_t stop)
    cpdef put(self, int64_t time, int64_t order, handler, item, port)
    cpdef enter(self, InboxEntry entry, int64_t time, int64_t order)
    cpdef take_out(self, InboxEntry entry)
    @cython.locals(heap=Heap, time=int64_t, entry=InboxEntry)
    cpdef handle_due(self, LocalTime clock)
    cpdef book(self)
    cpdef list entries(self)
    cpdef list items(self)
    @cython.locals(items=list, entry=InboxEntry)
    cpdef list withdraw(self, int64_t origin)


@cython.final
cdef class Calendar:
    cdef public int64_t now
    cdef public object context
    cdef Heap _agenda
    cdef int64_t _longest_turn
    cdef public list inboxes

    cpdef int64_t next_event_at(self)
    @cython.locals(inbox=Inbox)
    cpdef start_over(self, int64_t now)
    @cython.locals(inbox=Inbox, entry=InboxEntry)
    cpdef skip(self, int64_t length)
    cpdef run_until(self, int64_t stop)
    @cython.locals(agenda=Heap, inbox=Inbox)
    cpdef _wake_until(self, int64_t stop)
