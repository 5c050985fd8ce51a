cimport cython
from flowmodel.engine.adapter cimport Choices
from flowmodel.entity cimport Context, Entity

cdef class Line:
    cdef public long long size
    cdef public Choices choices
    cdef public list links
    cdef public tuple offers
    cdef public object lane, router, key
    cdef public bint deferred, stale, counted, volatile
    cdef public Line next_stale
    cdef list _entities
    cdef long long _start
    cdef dict _gone
    cpdef add(self, Entity entity)
    cpdef Entity first(self)
    cpdef remove(self, Entity entity)
    @cython.locals(entity=Entity)
    cpdef Entity pop(self)
    cpdef rank(self, Entity entity)
    cpdef rerank(self)
    @cython.locals(last=Line)
    cpdef touch(self)
    cpdef Entity offer(self, long long link)
    cpdef take(self, Entity entity, long long link)
    cdef pass_or_add(self, Entity entity)
    cdef Entity next_out(self)
    cpdef retry(self, long long link=*)

@cython.final
cdef class Key:
    cdef public object stream, port
    cdef public bint looked
    cdef object _function, _previous
    cdef bint _is_users, _numbers_only, _has_drawn
    @cython.locals(context=Context)
    cpdef of(self, Entity entity)
    cdef _keep(self, Entity entity, value)

@cython.final
cdef class Order:
    cdef public Key key
    cdef public object reorder, on_key, on_rerank
    cdef public bint must_say, newest_first
    cdef public long long turns
    cpdef of(self, Entity entity)

cdef class RankedLine(Line):
    cdef public Order order
    cdef list _heap
    cdef dict _entries
    cpdef add(self, Entity entity)
    cpdef insert(self, Entity entity, key)
    cpdef Entity first(self)
    @cython.locals(entity=Entity)
    cpdef Entity pop(self)
    @cython.locals(top=tuple)
    cpdef remove(self, Entity entity)
    cpdef rank(self, Entity entity)
    cdef head_key(self)
    cpdef rerank(self)
