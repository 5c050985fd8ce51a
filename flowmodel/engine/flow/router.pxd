cimport cython
from flowmodel.engine.flow.line cimport Line
from flowmodel.engine.flow.port cimport Link
from flowmodel.entity cimport Entity

cdef class Router(Line):
    cdef public list outputs, lanes
    cdef public object fork, stream, run, settle, overtaking, sort, order_for, gate
    cdef public object on_take, chosen
    cdef public long long block
    cdef public bint has_own_order, passes_gate
    cdef public Link overflow
    cdef public dict lines, called
    cdef list _by_link, _untried
    cdef dict _settled
    cdef long long _turns
    cdef bint _is_overflowing
    @cython.locals(line=Line)
    cpdef rerank(self)
    @cython.locals(link=Link)
    cpdef bint is_open(self, long long index, Entity entity)
    cpdef add(self, Entity entity)
    @cython.locals(link=Link)
    cdef pass_or_add(self, Entity entity)
    @cython.locals(link=Link)
    cdef Link _open_link(self, lane, list links, Entity entity)
    cdef _lane_for(self, Entity entity)
    cdef _line_up(self, Entity entity, lane)
    cpdef divert(self, Entity entity, Link link, bint routed=*)
    @cython.locals(line=Line, link=Link)
    cdef Line _join(self, Entity entity, lane, bint diverted=*)
    @cython.locals(links=list)
    cdef list _links(self, lane)
    cpdef bint is_diverted(self, Line line)
    @cython.locals(link=Link, line=Line)
    cpdef remove(self, Entity entity)
    @cython.locals(line=Line)
    cpdef take(self, Entity entity, long long link)
    cpdef Entity head(self, Line line)
    @cython.locals(line=Line, best=Entity)
    cpdef Entity offer(self, long long link)
    cdef _try(self, Line line)
    @cython.locals(line=Line)
    cpdef retry(self, long long link=*)
    @cython.locals(line=Line, best_line=Line, best=Entity)
    cdef Entity next_out(self)
    @cython.locals(link=Link)
    cdef Entity _sendable_head(self, Line line)
