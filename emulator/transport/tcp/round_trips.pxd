cimport cython
from libc.stdint cimport int64_t

cdef double INITIAL_RTO_MS, _LONGEST_RTO_MS, _GRANULARITY_MS, _ALPHA, _BETA
cdef int64_t _K


@cython.final
cdef class RoundTrips:
    cdef public double srtt, rttvar, least, rto
    cdef double _min_rto

    @cython.locals(rto=double)
    cpdef sample(self, double rtt)
    cpdef back_off(self)
