cimport cython
from flowmodel.engine.floor.traffic cimport Odometer, Traffic
from flowmodel.engine.resources.activity cimport Activity
from flowmodel.entity cimport Entity

cdef class Trip(Activity):
    cdef public Traffic traffic
    cdef public object then, course
    cdef public list movers, marks, knots
    cdef public double speed, acceleration, due, counts_from_mark
    cdef public long long move, first, here, there, counts_from
    cdef public bint called_off, is_moving
    cpdef begin(self, Traffic traffic, Entity entity, list movers, long long move, course, double speed, double acceleration, then)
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
    @cython.locals(mark=cython.double)
    cpdef count(self, Odometer odometer)
    cdef _stand(self)
    cdef call_off(self)
