cimport cython
from libc.stdint cimport int64_t

cdef double _TIE


# Nodes and links stay objects, so that every router's tables share them.
@cython.locals(
    frontier=list, distances=dict, first_links=dict, last_hops=dict, distance=double, metric=double,
    total=double, known=double,
)
cpdef shortest_paths(dict links, int64_t root, stubs=*)
