cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet
from emulator.queues.interface cimport Discipline, PacketQueue

cdef double inf


cdef class ControlledQueue(PacketQueue):
    cdef public double first_above_time, drop_next
    cdef public int64_t count_of_drops, lastcount
    cdef public bint dropping


cdef class CoDel(Discipline):
    cdef double _target, _interval
    cdef bint _marks
    cdef ControlledQueue _queue
    cdef int64_t _backlog, _maxpacket

    cpdef start(self)
    cpdef enqueue(self, Packet packet, double now)
    cpdef Packet dequeue(self, double now)
    @cython.locals(packet=Packet, ok_to_drop=bint, delta=int64_t, is_recent=bint)
    cdef Packet _controlled_pop(self, ControlledQueue queue, double now)
    @cython.locals(packet=Packet)
    cdef Packet _pop(self, ControlledQueue queue)
    cdef bint _is_ok_to_drop(self, ControlledQueue queue, Packet packet, double now)
    cdef double _control_law(self, double time, double count)
