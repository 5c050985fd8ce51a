cimport cython
from flowmodel.engine.adapter cimport Clock
from flowmodel.engine.flow.port cimport Count, Link, Port
from flowmodel.entity cimport Entity
from flowmodel.records.buffer cimport RowBuffer

cdef class Flow:
    cdef public Clock clock
    cdef public RowBuffer visits, stays
    cdef public Count system
    cdef public long long created, pieces, stretches
    cdef Entity _pulled
    cpdef admit(self, Port port, Entity entity)
    cpdef fill(self, Port port)
    @cython.locals(link=Link, way=Link, best=Entity)
    cpdef Link _pull(self, Port port)
    @cython.locals(source=Link)
    cpdef hand_over(self, Port port, Entity entity, Link link)
