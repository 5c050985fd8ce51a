cimport cython
from flowmodel.engine.floor.traffic cimport Odometer, Traffic
from flowmodel.engine.resources.activity cimport Activity

cdef class Trip(Activity):
    cdef public Traffic traffic
    cdef public object movers, move, then, course
    cdef public list marks, knots
    cdef public double speed, acceleration, due
    cdef public long long first, here, there
    cdef public bint called_off
    cdef _start_from_rest(self)
    cdef list _plan(self)
    @cython.locals(mark=cython.double, start=cython.double)
    cpdef double time_at(self, long long index)
    cdef _enter_way(self)
    cpdef held_up(self)
    cdef _hold_up(self, bint held)
    cpdef start(self)
    cpdef bint is_at_work(self)
    cpdef bint can_stop(self)
    cdef _go(self, long long index=*)
    cpdef finish(self)
    cdef _end_leg(self)
    @cython.locals(distance=cython.double)
    cpdef count_leg(self, Odometer odometer, double until)
    cdef _stand(self)
    cpdef call_off(self)
