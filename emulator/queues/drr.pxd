cimport cython

from emulator.network.packet cimport Packet
from emulator.queues.interface cimport Discipline, PacketQueue
from emulator.queues.rounds cimport Round


cdef class _ClassQueue(PacketQueue):
    cdef public double quantum, deficit


cdef class Drr(Discipline):
    cdef list _queues
    cdef Round _active
    cdef _ClassQueue _served

    cpdef start(self)
    @cython.locals(queue=_ClassQueue)
    cpdef enqueue(self, Packet packet, double now)
    @cython.locals(queue=_ClassQueue)
    cpdef Packet dequeue(self, double now)
