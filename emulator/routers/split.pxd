cimport cython
from libc.stdint cimport int64_t

from emulator.network.packet cimport Packet
from emulator.routers.buckets cimport Buckets
from emulator.routers.pins cimport Pins
from emulator.routers.port cimport Port

cdef int64_t HASHES, MS, BUCKETS, NO_EXIT, _MOST_STAGGER
cdef double _NEVER


@cython.final
cdef class _Lane:
    cdef public int64_t index
    cdef public Port port
    cdef public double share, credit
    cdef public _Lane next_in_use


@cython.final
cdef class SharesTable:
    cdef public int64_t version
    cdef public double[:, ::1] shares

    cpdef update(self, double[:, ::1] shares)


cdef class Split:
    # What most hops read comes first.
    cdef public Port only
    cdef public Pins pins
    cdef public int64_t most_hops
    cdef public double most_wait_ms, pause_ms, slack
    cdef int64_t _salt, _largest, _row, _version_read
    cdef Buckets _buckets
    cdef _Lane _first_in_use
    cdef SharesTable _table
    cdef list _lanes
    cdef public list exits

    @cython.locals(
        weights=list, lanes=list, total=double, least=double, owed=double, weight=double, last=_Lane,
        lane=_Lane,
    )
    cpdef reshare(self, shares)
    cpdef follow(self, SharesTable table, int64_t row)
    @cython.locals(now=double, pinned=Port, port=Port, wait=int64_t, is_congested=bint)
    cpdef decide(self, Packet packet, Port came_by, router, int64_t now_ns, int64_t skipped)
    @cython.locals(
        number=int64_t, size=int64_t, neediest=_Lane, lane=_Lane, buckets=Buckets, slot=int64_t,
        place=int64_t, has_paused=bint, chosen=_Lane,
    )
    cpdef Port pick(self, Packet packet, double now)
    @cython.locals(lane=_Lane)
    cdef _catch_up(self)
    @cython.locals(lane=_Lane, left=double)
    cdef _Lane _by_range(self, int64_t bucket)
