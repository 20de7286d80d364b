cimport cython
from libc.stdint cimport int64_t

from emulator.engine.node.node cimport Node
from emulator.network.packet cimport Packet
from emulator.routers.port cimport Port


@cython.final
cdef class RouteReader:
    cdef Node _node
    cdef object _kind, _listener, _told

    cpdef after_event(self)
    cdef _reroutings(self)
    @cython.locals(node=Node, indexes=dict, ports=list)
    cpdef list next_channels(self, destinations, int64_t now)
    @cython.locals(node=Node, channels=dict, shared=list)
    cpdef list other_channels(self, destinations, int64_t now)
    @cython.locals(node=Node, channels=dict)
    cpdef list shares(self, list destinations, int64_t now)
    cpdef int64_t hashed_channel(self, Packet packet)
    @cython.locals(node=Node, count=int64_t, table=dict, port=Port)
    cpdef dict estimates(self, int64_t now)
    @cython.locals(node=Node)
    cpdef dict prices(self)


cpdef check_is_gone(choice)
