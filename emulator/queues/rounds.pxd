cimport cython

from emulator.queues.interface cimport PacketQueue


@cython.final
cdef class Round:
    cdef readonly PacketQueue first
    cdef PacketQueue _last

    cpdef append(self, PacketQueue queue)
    cpdef remove_first(self, PacketQueue queue)
