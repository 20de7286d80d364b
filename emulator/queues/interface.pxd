cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet

cdef int64_t CONGESTION_EXPERIENCED, NOT_ECN_CAPABLE


cdef class PacketQueue:
    cdef readonly int64_t count, bytes
    cdef readonly Packet head
    cdef Packet _tail
    cdef public PacketQueue next

    cpdef push(self, Packet packet)
    @cython.locals(packet=Packet)
    cpdef Packet pop(self)


cdef class Discipline:
    cdef public object settings, random
    cdef object _lose
    cdef public list weights
    cdef public double most_packets, most_bytes, byte_time, unsent
    cdef public bint is_idle

    cpdef start(self)
    cpdef enqueue(self, Packet packet, double now)
    cpdef Packet dequeue(self, double now)
    @cython.locals(fits=bint)
    cpdef bint has_room(self, PacketQueue queue)
    @cython.locals(has_room=bint)
    cpdef bint tail_drop(self, PacketQueue queue, Packet packet)
    cpdef overflow(self, Packet packet)
    cpdef drop(self, Packet packet)
    cpdef bint mark(self, Packet packet)
