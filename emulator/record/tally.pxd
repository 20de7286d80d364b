cimport cython
from libc.stdint cimport int64_t

from emulator.engine.measures.monitor cimport PacketRecord
from emulator.network.packet cimport Packet

cdef int64_t DELIVERED, IN_FLIGHT


@cython.final
cdef class Tally:
    cdef public double delivered, bytes, delay, cost, hops
    cdef public double[:, ::1] by_class
    cdef public list fates, drops
    cdef public object dropped_by_channel

    @cython.locals(record=PacketRecord, packet=Packet, weight=double)
    cpdef add_played(self, list ended)
