cimport cython
from flowmodel.engine.adapter cimport Actor, Clock
from flowmodel.engine.flow.waits cimport Waits
from flowmodel.engine.resources.activity cimport Activity
from flowmodel.engine.resources.allocator cimport Allocator

cdef long long _MOST_COURSES

@cython.final
cdef class Traffic:
    cdef public object floor, tracer, kept
    cdef public Clock clock
    cdef public Allocator allocator
    cdef public Waits waits
    cdef public Actor actor
    cdef public double since
    cdef public dict stands, needs, ways, trips, keeping
    cdef public Odometer odometer
    cdef object _run, _between
    cdef dict _latest
    cpdef distances_to(self, long long node)
    @cython.locals(latest=tuple)
    cpdef course(self, who, long long start, long long end, double speed)

@cython.final
cdef class Odometer:
    cdef public dict distances, changes
    cdef public list passages
    @cython.locals(so_far=cython.double)
    cdef add_distance(self, whose, double distance)
    @cython.locals(changes=list)
    cdef add_passage(self, course, long long here, long long there, bint loaded)

cdef _finish(Activity trip)
