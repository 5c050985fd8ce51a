cimport cython
from flowmodel.engine.adapter cimport Actor, Clock
from flowmodel.engine.flow.handover cimport Flow
from flowmodel.engine.flow.line cimport Order
from flowmodel.engine.flow.port cimport Owner, Port
from flowmodel.engine.flow.waits cimport Waits
from flowmodel.engine.resources.allocator cimport Request
from flowmodel.entity cimport Entity

cdef long long _FOLLOWER
cdef long long _CONSUMED
cdef long long _GAVE_UP

cdef class Station(Owner):
    cdef public object node, run, tracer, servers, inlet, place_inlet
    cdef public Clock clock
    cdef public Flow flow
    cdef public Waits waits
    cdef public long long number, code, depth
    cdef public Actor actor
    cdef public Port port
    cdef public tuple actions
    cdef public list routed, hooks
    cdef public dict sides, input_names
    cdef public Order priority_order
    cdef dict _attributes, _dues, _aged
    cpdef Request new_request(self, Entity entity, double since)
    cpdef note(self, kind, Entity entity=*, value=*)
    cdef bint _widens(self)
    cdef bint _turns_away(self)
    @cython.locals(member=Entity)
    cpdef log_visit(self, long long code, Entity entity, bint in_no_time=*)
    cpdef end_visit(self, Entity entity, long long action=*)
    @cython.locals(member=Entity)
    cdef begin_visit(self, Entity entity, long long action)
    cdef _count(self, Entity entity, long long sign, long long action)
    @cython.locals(part=Entity)
    cpdef retire(self, Entity entity, long long code)

cdef class WayOut(Owner):
    cdef public Station station
    cdef public Port port
    cdef public long long code
    cdef public object on_gone
    cpdef bint receive(self, Entity entity)
