cimport cython
from flowmodel.engine.flow.handover cimport Flow
from flowmodel.engine.flow.line cimport Key, Line, RankedLine
from flowmodel.engine.flow.port cimport Link, Port
from flowmodel.engine.flow.router cimport Router
from flowmodel.engine.resources.allocator cimport Allocator, Door, Need, Request
from flowmodel.engine.station cimport Station
from flowmodel.entity cimport Entity

cdef class Inlet(Door):
    cdef public Station station
    cdef public Port port
    cdef public Allocator allocator
    cdef public Flow flow
    cdef public Need fixed
    cdef public Key priority
    cdef public double usual_priority
    cdef public bint takes_loads
    cdef bint _has_ageing
    cpdef double priority_of(self, Entity entity)
    cpdef set_priority(self, Request request)
    cpdef Request new_offer(self, Entity entity, Link link)
    @cython.locals(ranked=RankedLine)
    cpdef bint offer(self, Line line, Entity head, Link link, bint is_unrivalled)
    @cython.locals(offer=Request, line=Line, link=Link)
    cpdef admit(self, best)
    @cython.locals(link=Link, line=Line)
    cpdef let_in(self, Request offer)
    cdef grant(self, Request offer, Link link)
    @cython.locals(rival=Request, link=Link, line=Line, router=Router, other=Line)
    cdef Request _preferred(self, Request offer)
    @cython.locals(offer=Request, rival=Request)
    cpdef bint would_admit(self, Entity entity, Link link, Request chosen)
    cpdef sort(self, Entity entity, bint exactly)

cdef class StaffInlet(Inlet):
    cdef public object needs
    cdef public dict requests
    @cython.locals(request=Request)
    cpdef Request request(self, Entity entity, double since)
    cpdef Request claim(self, Entity entity)
    cpdef forget(self, Entity entity, Link link)
    @cython.locals(offer=Request)
    cpdef Request new_offer(self, Entity entity, Link link)
    cdef grant(self, Request offer, Link link)
    cpdef sort(self, Entity entity, bint exactly)

@cython.locals(router=Router)
cdef list _offers_of(Line line)
cdef bint _fits(Request offer)
cdef bint _share(Need one, Need other)
