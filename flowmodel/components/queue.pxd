cimport cython
from flowmodel.engine.adapter cimport Timer
from flowmodel.engine.flow.line cimport Order
from flowmodel.engine.flow.port cimport Link
from flowmodel.engine.resources.allocator cimport Allocator
from flowmodel.engine.station cimport Station
from flowmodel.entity cimport Entity

cdef class _Passage(Station):
    pass

cdef class QueueStation(Station):
    cdef public Order order
    cdef public bint all_may_pass
    cdef Allocator _allocator
    cdef object _gate, _patience, _balk_stream, _balk_draws
    cdef Link _renege_link, _balk_link
    cdef long long _present
    cdef dict _noted
    cdef Link _side(self, argument)
    cpdef lined_up(self, Entity entity)
    cdef _wait_at_most(self, Entity entity, double patience)
    @cython.locals(timer=Timer)
    cdef on_called(self, Entity entity)
    cpdef left(self, Entity entity, Link link)
    cpdef give_up(self, Entity entity, Timer timer)
    @cython.locals(draws=list)
    cpdef bint receive(self, Entity entity)
    cdef bint _join(self, Entity entity)
    cdef _balk(self, Entity entity)
    cdef bint _balks(self, Entity entity, list draws)
