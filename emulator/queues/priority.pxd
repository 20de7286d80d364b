cimport cython

from emulator.network.packet cimport Packet
from emulator.queues.interface cimport Discipline, PacketQueue


cdef class Priority(Discipline):
    cdef list _queues

    cpdef start(self)
    cpdef enqueue(self, Packet packet, double now)
    @cython.locals(queue=PacketQueue)
    cpdef Packet dequeue(self, double now)
