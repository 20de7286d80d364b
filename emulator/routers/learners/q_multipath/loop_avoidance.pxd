cdef double DRAINED_MS
cdef int _NONE, _SOME, _MOST

cpdef int reliance(double share)
cpdef bint is_poisoned(int theirs)
cpdef bint may_gain(int theirs)
