cimport cython
from libc.stdint cimport int64_t


@cython.locals(index=int64_t, point=double, row=int64_t, left=int64_t, half=int64_t, start=double, within=double)
cdef _pick(
    const double[::1] running, const double[::1] points, const int64_t[::1] last, int64_t[:, ::1] found,
    double last_place,
)
