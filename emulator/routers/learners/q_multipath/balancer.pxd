cimport cython
from libc.stdint cimport int64_t

from emulator.routers.learners.q_multipath.learner cimport SplitLearner
from emulator.routers.learners.q_multipath.prices cimport ExitMeter
from emulator.routers.learners.q_multipath.table cimport SplitTable
from emulator.routers.port cimport Port

cdef double inf, _LEAST_STEP_IN_SCALES, _USE_TO_MEASURE
cdef int64_t MISSED_TO_FORGET, _STEPS_TO_SLEEP, _PACKETS_A_STEP


cdef class Balancer:
    cdef object _router
    cdef SplitTable _table
    cdef public object settings
    cdef public dict meters, advertised_at
    cdef public int64_t calm_steps

    @cython.locals(learner=SplitLearner)
    cpdef on_message(self, Port port, advert)
    cpdef note_queue(self, Port port)
    @cython.locals(meter=ExitMeter)
    cpdef on_hello_timer(self)
    cdef SplitLearner _wake(self)
    @cython.locals(
        table=SplitTable, meters=list, step_ms=double, now=double, learner=SplitLearner, pace=double,
        trust=double, is_busy=bint, meter=ExitMeter, rate=double, tolls=list, toll_to_pass=double, surcharge=double,
    )
    cpdef _step(self)
    @cython.locals(meter=ExitMeter)
    cpdef reprice(self, double target, double rate)
    @cython.locals(
        control_share=double, size=int64_t, port=Port, interval=double, is_due=bint, valid_for=double
    )
    cdef _advertise(self, SplitLearner learner, double step_ms, double now)
    cdef double _step_ms(self)
