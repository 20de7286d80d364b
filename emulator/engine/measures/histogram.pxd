cimport cython
from libc.stdint cimport int64_t


@cython.locals(total=int64_t, row=int64_t)
cpdef object exact_dot(const int64_t[:] values, const int64_t[:] counts)


@cython.locals(row=int64_t)
cdef _gather(
    const int64_t[:] keys, const int64_t[:] counts, const int64_t[:] values, int64_t[::1] totals,
    int64_t[::1] largest,
)
