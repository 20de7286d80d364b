cimport cython
from libc.stdint cimport int64_t

cdef double _TIE


@cython.locals(
    frontier=list, distances=dict, first_links=dict, last_hops=dict, distance=double, node=int64_t,
    link=int64_t, neighbour=int64_t, metric=double, total=double, known=double,
)
cpdef shortest_paths(dict links, int64_t root, stubs=*)
