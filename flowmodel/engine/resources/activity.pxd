from flowmodel.engine.adapter cimport Actor, Timer
from flowmodel.engine.resources.allocator cimport Allocator, Request
from flowmodel.entity cimport Entity

cdef class Activity(Request):
    cdef public Actor actor
    cdef public double left, began
    cdef public Timer timer
    cdef public bint in_background
    cdef init_activity(self, Allocator allocator, Entity entity, station, double since, Actor actor)
    cpdef start(self)
    cpdef run(self)
    cdef pause(self)
    cpdef finish(self)
    cpdef interrupt(self, how, Request by)
    cpdef double length(self)
    cpdef bint ends_now(self)
    cpdef bint can_stop(self)
    cpdef bint is_at_work(self)
