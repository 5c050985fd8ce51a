cimport cython
from flowmodel.engine.adapter cimport Actor, Clock
from flowmodel.engine.flow.waits cimport Waits
from flowmodel.engine.resources.allocator cimport Allocator

cdef long long _MOST_LEGS

cdef class Traffic:
    cdef public object floor, tracer, kept
    cdef public Clock clock
    cdef public Allocator allocator
    cdef public Waits waits
    cdef public Actor actor
    cdef public double since
    cdef public dict stands, needs, ways, moving, keeping
    cdef public Odometer odometer
    cdef object _run, _between
    cdef dict _latest
    cpdef distances_to(self, long long node)
    @cython.locals(latest=tuple)
    cpdef course(self, who, long long start, long long end, double speed)

cdef class Odometer:
    cdef public dict distances, legs
    cdef public list passages
    @cython.locals(so_far=cython.double)
    cpdef add_distance(self, whose, double distance)
    cpdef add_leg(self, tuple leg)
