cimport cython
from libc.stdint cimport int64_t


@cython.final
cdef class Ack:
    cdef public int64_t next_wanted, duplicate
    cdef public list blocks
    cdef public bint ece
