cimport cython
from flowmodel.engine.flow.port cimport Link
from flowmodel.engine.flow.router cimport Router
from flowmodel.engine.station cimport Station
from flowmodel.entity cimport Entity

@cython.final
cdef class Family:
    cdef public Entity parent
    cdef public Station station
    cdef public dict abroad, with_them
    cdef public list gathered, ids
    cdef SplitStation _split
    cpdef list slack_if(self, Entity last)
    @cython.locals(member=Entity, family=Family)
    cpdef end(self, Entity last)
    cpdef lose(self, Entity piece, long long code)

cdef class SplitStation(Station):
    cdef public dict families
    cdef public list slack
    cdef Router _router
    cdef dict _parents
    cdef list _pieces
    @cython.locals(link=Link, piece=Entity, count=cython.longlong, links=list)
    cpdef bint receive(self, Entity entity)

cdef class JoinStation(Station):
    cdef reserve(self, Entity entity, Link link)
    @cython.locals(family=Family, link=Link)
    cpdef bint receive(self, Entity entity)
    cdef _refusal(self, problem)
    @cython.locals(piece=Entity)
    cdef _reunite(self, Family family, long long awaited)
