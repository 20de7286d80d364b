cimport cython
from libc.stdint cimport int64_t

from emulator.engine.control_budget cimport ControlBudget
from emulator.engine.kernel.calendar cimport Inbox, LocalTime
from emulator.engine.kernel.channel cimport Channel
from emulator.engine.kernel.wire cimport Envelope
from emulator.engine.measures.monitor cimport Monitor
from emulator.engine.node.held_packets cimport HeldPackets
from emulator.engine.node.route_reader cimport RouteReader
from emulator.engine.node.service_queue cimport ServiceQueue
from emulator.network.packet cimport Packet
from emulator.routers.port cimport Port
from emulator.routers.split cimport Split

cdef int64_t DELIVERED, MAX_HOPS, NO_ROUTE, NODE_DOWN, QUEUE_FULL, NOBODY


cdef class Node(LocalTime):
    # What a hop reads comes first.
    cdef public int64_t index
    cdef int64_t _order
    cdef list _exit_table
    cdef public bint relays, running
    cdef bint _watches_packets, _is_served
    cdef public Inbox inbox
    cdef Monitor _monitor
    cdef int64_t _max_packets
    cdef public int64_t skipped
    cdef public object router
    cdef public int64_t endpoint_count, node_count, blame_for_crash, longest_timer, boots
    cdef public object name, map, forecast, shared, blaming, processor
    cdef public list ports, exits
    cdef object _forward, _plan
    cdef dict _table
    cdef ControlBudget _budget
    cdef public dict channels, exit_channels
    cdef public HeldPackets held
    cdef public ServiceQueue service
    cdef public RouteReader routes

    cpdef originate(self, Packet packet)
    cpdef send_own(self, Packet packet)
    @cython.locals(packet=Packet, port=Port)
    cpdef receive(self, item, came_by)
    cpdef receive_message(self, Envelope envelope, Port port)
    @cython.locals(was_up=bint)
    cpdef receive_signal(self, signals, Port port)
    cpdef receive_metric(self, setting, Port port)
    cpdef receive_drift(self, news, port)
    cpdef receive_map(self, news, port)
    cpdef note_drop(self, Packet packet, int64_t reason, int64_t now, Port port)
    @cython.locals(channel=Channel)
    cpdef send_message(self, port, message, int64_t size)
    cpdef set_timer(self, int64_t delay, callback)
    cpdef release(self, destination)
    cpdef unplug(self)
    @cython.locals(port=Port)
    cpdef attach(self, Channel channel)
    cpdef detach(self, Port port)
    @cython.locals(links=list, arrays=dict)
    cpdef boot(self, int64_t now)
    @cython.locals(packet=Packet)
    cpdef skip(self, int64_t length)
    @cython.locals(destination=int64_t, split=Split)
    cpdef decide(self, Packet packet, Port came_by)
    @cython.locals(port=Port, channel=Channel)
    cpdef carry_out(self, decision, Packet packet, Port came_by)
    cpdef schedule(self, int64_t time, handler, first, second)
    cpdef fail(self, error)


cpdef call_router(callback, RouteReader routes)
