cimport cython
from libc.stdint cimport int64_t

from emulator.engine.control_budget cimport ControlBudget
from emulator.engine.kernel.channel cimport Channel
from emulator.engine.node.node cimport Node
from emulator.network.packet cimport Packet
from emulator.routers.port cimport Port

cdef int64_t HOLD_BUFFER, RELEASE_PATIENCE


cdef class HeldPackets:
    cdef Node _node
    cdef ControlBudget _budget
    cdef dict _by_destination
    cdef int64_t _count

    cpdef add(self, Packet packet, Port came_by)
    cpdef list packets(self)
    cpdef clear(self)
    @cython.locals(node=Node, held_for=int64_t)
    cpdef release(self, destination)
    @cython.locals(node=Node, now=int64_t, channel=Channel, room_at=int64_t)
    cpdef _offer(self, int64_t destination, int64_t patient_until)
