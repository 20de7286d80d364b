cdef class Wakeup:
    cdef object _never, _finished, _take_back, _resume
    cdef bint _is_asleep

    cpdef sleep(self)
    cpdef wake(self)
