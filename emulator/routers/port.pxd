from libc.stdint cimport int64_t

cdef int64_t LONG_AGO, MS, NEVER


cdef class Port:
    cdef object _clock, _channel
    cdef public int64_t link, arc, neighbour, busy_until_ns, congested_past_ns, offered, sent, received
    cdef public int64_t heard_at_ns, expected
    cdef public double latency, bandwidth, byte_time, cost, metric, waited, flight_time
    cdef public bint is_drained, is_exit, is_entry, up, up_inbound, neighbour_relays, is_gone, is_sampled
    cdef public object leads_to
