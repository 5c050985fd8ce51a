cimport cython
from flowmodel.engine.adapter cimport Actor
from flowmodel.engine.flow.line cimport Line
from flowmodel.entity cimport Entity

cdef class Count:
    cdef public long long count, peak
    cdef public double changed
    cpdef add(self, long long change, double now)

cdef class Owner:
    cpdef bint receive(self, Entity entity)
    cdef reserve(self, Entity entity, Link link)
    cpdef lined_up(self, Entity entity)
    cpdef left(self, Entity entity, Link link)
    cpdef create(self, Entity entity)
    cdef on_called(self, Entity entity)

@cython.final
cdef class Port(Count):
    cdef public Owner owner
    cdef public Actor actor
    cdef public long long number
    cdef public object holder, accepts, ranked, duration, idle_servers, on_enter, on_ready
    cdef public object on_leave, on_change
    cdef public dict places
    cdef public double capacity
    cdef public bint limited, refills, pulling, pulls_oldest, instant, numbered, reserves
    cdef public bint sees_lining_up, sees_leaving
    cdef public Entity last
    cdef public list outputs, inputs
    cdef public Link only
    cdef public Line line
    cpdef resize(self, double capacity)
    cpdef bint has_room(self, Entity entity)
    cpdef make_ready(self, Entity entity, double now)

@cython.final
cdef class Link:
    cdef public Port sender, next, target
    cdef public long long index, rank, code, cause
    cdef public bint claims
    cdef public object inlet
