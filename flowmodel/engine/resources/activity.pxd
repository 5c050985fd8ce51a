from flowmodel.engine.adapter cimport Actor, Timer
from flowmodel.engine.resources.allocator cimport Request

cdef class Activity(Request):
    cdef public Actor actor
    cdef public double left, began
    cdef public Timer timer
    cdef public bint in_background
    cpdef start(self)
    cpdef run(self)
    cpdef pause(self)
    cpdef finish(self)
    cpdef interrupt(self, how, Request by)
    cpdef double length(self)
    cpdef bint ends_now(self)
    cpdef bint can_stop(self)
    cpdef bint is_at_work(self)
