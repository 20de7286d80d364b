from libc.stdint cimport int64_t


cdef class Timer:
    cpdef set(self, double delay)
    cpdef cancel(self)


cdef class Socket:
    cdef public object size
    cdef public int64_t segment_bytes, receive_window
    cdef public double min_rto
    cdef public bint answers_marks, is_marked

    cpdef send(self, message, int64_t payload=*, bint is_retransmission=*)
    cpdef Timer timer(self, callback)
    cpdef deliver(self, int64_t offset, int64_t length)
    cpdef report(self, double window, double round_trip)
