cimport cython
from libc.stdint cimport int64_t


@cython.final
cdef class _CostsTo:
    cdef public int64_t[::1] by_source


@cython.final
cdef class CostTable:
    cdef object _routes
    cdef list _by_destination

    @cython.locals(costs=_CostsTo)
    cpdef int64_t between(self, int64_t source, int64_t destination)
