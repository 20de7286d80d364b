cimport cython
from libc.stdint cimport int64_t

from emulator.engine.measures.reordering cimport Reordering
from emulator.network.packet cimport Packet

cdef int64_t DELIVERED, QUEUE_FULL, NOBODY, _ROWS_AT_ONCE, _COLUMNS, _STRETCH_PARTS


@cython.final
cdef class PacketRecord:
    cdef public Packet packet
    cdef public int64_t fate, at, blame, place

    cdef PacketRecord fill(self, Packet packet, int64_t fate, int64_t at, int64_t blame, int64_t place)


@cython.locals(record=PacketRecord)
cdef PacketRecord _record(Packet packet, int64_t fate, int64_t at, int64_t blame, int64_t place)


@cython.final
cdef class Monitor:
    # Sums of real packets, which in a long run can pass 64 bits.
    cdef public object hops_total, reordered
    cdef object _judged, _stretch_parts, _stretch_count
    cdef public bint keeps_records
    cdef list _records
    cdef public object on_drop, on_played, fates, hops, cost, delay, delay_by_flow, delay_by_pair
    cdef public object delivered_by_flow, lost_by_incident, dropped_by_channel
    cdef public object refused_by_node, sent_by_pair, delivered_by_pair, digest, offered_digest, classes
    cdef public object cause_of_no_route, loss_recovery, lost_by_demand, shared_queues, without_acks
    cdef public int64_t latest_incident, ended
    cdef public Reordering reordering
    cdef public int64_t warmup
    cdef int64_t _judged_from, _begun, _row_count
    cdef bint _follows_pairs
    cdef dict _hidden_waits
    cdef int64_t[:, ::1] _rows
    cdef object _inbox

    cpdef bint admits(self, int64_t most_packets)
    @cython.locals(incident=int64_t)
    cpdef drop(self, Packet packet, int64_t reason, int64_t now, int64_t place, blame=*)
    cpdef bint thin(self, Packet packet, int64_t lost, int64_t reason, int64_t now, int64_t place, blame=*)
    @cython.locals(at=int64_t)
    cpdef end(self, Packet packet, int64_t fate, int64_t now, int64_t blame, int64_t place)
    @cython.locals(latest=list)
    cpdef list take_records(self)
    cpdef catch_up(self)
    cdef _post(self)
    cdef _start_batch(self)
    cpdef count(self, c, length=*)


cdef _add_up(totals, keys, weights, chosen)
@cython.locals(row=int64_t)
cdef _add_at(int64_t[::1] totals, const int64_t[:] places, const int64_t[:] amounts)
