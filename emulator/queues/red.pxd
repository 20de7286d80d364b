cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet
from emulator.queues.interface cimport Discipline, PacketQueue


cdef class Red(Discipline):
    cdef PacketQueue _queue
    cdef double _min_th, _max_th, _max_p, _w_q, _avg, _q_time, _typical_size
    cdef bint _is_gentle, _marks
    cdef int64_t _count

    cpdef start(self)
    @cython.locals(s=double, may_mark=bint)
    cpdef enqueue(self, Packet packet, double now)
    cpdef Packet dequeue(self, double now)
    @cython.locals(avg=double, max_th=double, p_b=double, draw=double, is_chosen=bint)
    cdef bint _is_chosen(self)
