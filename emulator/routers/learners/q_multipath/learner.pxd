cimport cython
from libc.stdint cimport int8_t, int64_t

from emulator.routers.learners.q_multipath.idle_routes cimport IdleRoutes
from emulator.routers.learners.q_multipath.loop_avoidance cimport is_poisoned, reliance
from emulator.routers.learners.q_multipath.policy cimport Policy
from emulator.routers.port cimport Port

cdef double inf, FAR, _LEAST_SURCHARGE
cdef int64_t _STEPS_TO_COOL, _STEPS_TO_FALL_SILENT


@cython.final
cdef class SplitLearner:
    cdef IdleRoutes _routes
    cdef public list exits
    cdef public dict columns
    cdef public int64_t loaded_count
    cdef public Policy policy
    cdef public double[::1] surcharges, value
    cdef public double[:, ::1] onward
    cdef Policy _before, _idle
    cdef int64_t _count, _width
    cdef list _forget_at
    cdef int64_t[::1] _steps_to_cool
    cdef double[::1] _tolls, _costs, _idle_value
    cdef double[:, ::1] _surcharges_heard, _idle_onward, _speeds
    cdef int8_t[:, ::1] _reliance_heard, _leads_here

    cpdef bint is_loaded(self, int64_t d)
    @cython.locals(greatest=double, d=int64_t)
    cpdef double greatest_surcharge(self)
    @cython.locals(y=int64_t)
    cpdef read_idle_routes(self)
    @cython.locals(surcharges=cython.double[::1], reliances=bytearray, y=int64_t, d=int64_t)
    cpdef hear(self, Port port, advert, double now)
    @cython.locals(y=int64_t, d=int64_t, changed=list, was_loaded=bint)
    cpdef list step(self, list tolls, double toll_to_pass, double rate, double now)
    @cython.locals(
        policy=Policy, idle_value=double, y=int64_t, onward=double, value=double, has_route=bint,
        is_dear=bint, steps=int64_t,
    )
    cdef _learn(self, int64_t d, double rate)
    @cython.locals(columns=list, reliances=bytearray, y=int64_t, column=int64_t, d=int64_t, share=double)
    cpdef bytearray reliance_on(self, int64_t neighbour)
    @cython.locals(d=int64_t)
    cdef _forget(self, int64_t y)
