cimport cython
from flowmodel.engine.floor.fleet cimport Mover
from flowmodel.engine.floor.traffic cimport Traffic
from flowmodel.engine.floor.trip cimport Trip
from flowmodel.engine.flow.handover cimport Flow
from flowmodel.engine.flow.port cimport Link
from flowmodel.engine.flow.router cimport Router
from flowmodel.engine.resources.allocator cimport Allocator, Need, Request
from flowmodel.engine.resources.resource cimport Unit
from flowmodel.engine.station cimport Station
from flowmodel.entity cimport Entity

cdef long long _PICK_UP
cdef long long _LOAD
cdef long long _SET_OUT
cdef long long _ARRIVE
cdef long long _SET_DOWN

cdef class Carry(Request):
    cdef public MoveStation move
    cdef public Link way_in, way_out
    cdef public list movers
    cdef public long long step
    cdef site(self)
    cpdef enter(self, Link link, Flow flow)
    cpdef start(self)
    cpdef bint can_stop(self)
    cpdef bint is_at_work(self)
    cpdef interrupt(self, how, Request by)
    @cython.locals(unit=Unit)
    cdef set_all(self, long long doing)

cdef class _Place(Request):
    cdef public Carry carry
    cpdef start(self)
    cpdef held_up(self)

cdef class Destinations(Router):
    cdef public dict bound_for
    cdef public object choose
    cdef bint _any_will_do
    @cython.locals(link=Link)
    cpdef bint is_open(self, long long index, Entity entity)
    @cython.locals(link=Link)
    cdef Link destination(self, Entity entity)
    cpdef lane_of(self, Entity entity)

cdef class MoveStation(Station):
    cdef public Allocator allocator
    cdef public Need nothing
    cdef public dict called
    cdef Traffic _traffic
    cdef dict _stands
    cdef Destinations _destinations
    cdef object _load, _unload, _speed
    cdef double _acceleration
    cdef bint _escorted
    @cython.locals(carry=Carry)
    cpdef Request new_request(self, Entity entity, double since)
    cdef _go_on(self, Carry carry)
    cdef reserve(self, Entity entity, Link link)
    cpdef plan(self, Carry carry, Link link)
    @cython.locals(mover=Mover, carry=Carry)
    cpdef bint receive(self, Entity entity)
    cdef _begin_loading(self, Carry carry)
    @cython.locals(mover=Mover, speed=cython.double, trip=Trip)
    cdef _set_out(self, Carry carry)
    cpdef arrive(self, Trip trip)
    cdef _arrived(self, Carry carry)
    cdef given_a_place(self, Carry carry)
    cdef _begin_unloading(self, Carry carry)
    cdef _set_down(self, Carry carry)
    @cython.locals(carry=Carry)
    cpdef left(self, Entity entity, Link link)
