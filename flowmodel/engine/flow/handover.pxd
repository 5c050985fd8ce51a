cimport cython
from flowmodel.engine.adapter cimport Clock
from flowmodel.engine.flow.port cimport Count, Link, Port
from flowmodel.entity cimport Context, Entity
from flowmodel.records.buffer cimport RowBuffer

@cython.final
cdef class Flow:
    cdef public Clock clock
    cdef public RowBuffer visits, stays
    cdef public Count system
    cdef public long long created, pieces, stretches
    cdef public object overloaded
    cdef long long _most
    cdef Entity _pulled
    cdef Context context
    @cython.locals(entity=Entity)
    cpdef Entity new_entity(self)
    cpdef admit(self, Port port, Entity entity)
    cpdef fill(self, Port port)
    @cython.locals(link=Link, way=Link, best=Entity)
    cdef Link _pull(self, Port port)
    @cython.locals(source=Link)
    cpdef hand_over(self, Port port, Entity entity, Link link)
