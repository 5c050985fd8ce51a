from flowmodel.engine.adapter cimport Timer
from flowmodel.engine.resources.allocator cimport Request

cdef class Trip(Request):
    cdef public object traffic, movers, move, then, course
    cdef public double speed, acceleration, began, due
    cdef public long long first, here, there
    cdef public bint called_off
    cdef public Timer timer
    cdef public list knots
    cdef _start_from_rest(self)
    cdef list _plan(self)
    cpdef double time_at(self, long long index)
    cpdef double mark_by(self, double time)
    cpdef long long index_by(self, double time)
    cpdef tuple next_node(self, double now)
    cdef _enter_way(self)
    cpdef held_up(self)
    cdef _hold_up(self, bint held)
    cpdef start(self)
    cpdef bint is_at_work(self)
    cdef _go(self, index=*)
    cpdef reach_node(self)
    cdef _end_leg(self)
    cdef _stand(self)
    cpdef call_off(self)
