cimport cython
from flowmodel.engine.floor.traffic cimport Traffic
from flowmodel.engine.floor.trip cimport Trip
from flowmodel.engine.resources.allocator cimport Request
from flowmodel.engine.resources.resource cimport Resource, Unit

cdef class Mover(Unit):
    cdef public Fleet fleet
    cdef public long long node, duty
    cdef public Trip trip
    cdef public object goal
    cdef public Request errand
    cpdef assign(self, Request request, long long doing)
    cdef fetch(self, node, Request request)
    cpdef release(self, bint finished)
    cpdef dismiss(self)
    @cython.locals(trip=Trip, speed=cython.double)
    cdef _head_for(self, goal)
    @cython.locals(unit=Unit)
    cpdef stopped(self, Trip trip)

cdef class Fleet(Resource):
    cdef public Traffic traffic
    cdef public long long home
    cdef public bint goes_home
    cdef public object speed
    cdef public double acceleration
    cdef node_for(self, Request request)
    @cython.locals(mover=Mover, nearest=Mover, distance=cython.double, least=cython.double)
    cpdef Unit pick(self, Request request)
