cimport cython
from libc.stdint cimport int64_t

from emulator.engine.kernel.calendar cimport Inbox, InboxEntry, Receiver
from emulator.engine.kernel.heap cimport Heap
from emulator.network.packet cimport Carried


cdef class Calling(Receiver):
    cdef object _handler

    cpdef receive(self, item, came_by)


cdef class Convoy(InboxEntry):
    cdef Inbox _inbox
    cdef Receiver _receiver
    cdef object _port
    cdef Carried _first, _last
    cdef Convoy _overtaking

    @cython.locals(convoy=Convoy, last=Carried)
    cpdef put(self, Carried item, int64_t due, int64_t order)
    @cython.locals(item=Carried, following=Carried)
    cpdef happen(self, Heap heap)
    @cython.locals(items=list, item=Carried)
    cpdef list items(self)
    cpdef delay(self, int64_t length)
    @cython.locals(taken=list)
    cpdef list take_all(self)
