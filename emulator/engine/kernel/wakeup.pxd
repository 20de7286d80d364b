cdef class Wakeup:
    cdef object _never, _finished, _take_back, _resume, _yielded

    cpdef sleep(self)
    cpdef wake(self)
