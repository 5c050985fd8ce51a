cimport cython
from flowmodel.engine.adapter cimport Actor, Clock
from flowmodel.engine.flow.port cimport Count, Port
from flowmodel.engine.resources.allocator cimport Request, Share, Source, Taken
from flowmodel.entity cimport Entity
from flowmodel.records.buffer cimport RowBuffer

cdef long long SERVING
cdef long long BLOCKED
cdef long long RESERVED
cdef long long DOWN
cdef long long IDLE
cdef long long OFF_DUTY
cdef long long BREAK
cdef long long HANDLING

cdef class Unit(Taken):
    cdef public Resource resource
    cdef public long long number, doing, state, away, whom
    cdef public Request holder
    cdef public double taken, waited, ends, since
    cdef public bint on_duty, on_break, late, shown_late, is_free
    cdef public object repair, set_up_for, detail
    cdef public list pending, wears
    cdef public double[9] times
    cdef public Entity last
    cdef public Unit before, after
    cdef public tuple entry
    cdef bint _has_place
    cpdef assign(self, Request request, long long doing)
    cpdef release(self, bint finished)
    cpdef wait_for_the_rest(self)
    cpdef count_job(self)
    cpdef bint is_between_jobs(self)
    cpdef after_job(self, action)
    @cython.locals(is_free=cython.bint, has_place=cython.bint)
    cpdef set(self, long long doing)
    cdef _wear(self)
    cdef _end_job(self)
    @cython.locals(code=cython.longlong)
    cdef count_time(self, double now)
    cpdef change(self, bint on_duty, bint on_break, repair)

cdef class Resource(Source):
    cdef public object run, holder, kind_of, staffing, schedule, downtime, on_change
    cdef public Clock clock
    cdef public Actor actor
    cdef public double since, places, wasted
    cdef public list units, running, machines
    cdef public Port port
    cdef public dict users, by_setup
    cdef public Unit first_free, last_free
    cdef public bint wears_by_use, sheds, unlimited, rests_if_blocked, remembers, is_shared
    cdef public bint is_watched
    cdef public long long excess, code, span_code, loads, items
    cdef public RowBuffer stays, spans
    cdef public Count busy
    cdef dict _noted
    cpdef resize(self, long long change)
    cpdef fill(self)
    cpdef Unit pick(self, Request request)
    cpdef Unit best(self, Request request, Share share)
    cpdef list free(self)
    @cython.locals(unit=Unit, units=list, position=cython.longlong)
    cpdef give(self, Request request, Share share)
    cdef list _lasting(self, Share share)
    cdef bint _lasts(self, Unit unit, Share share)
    @cython.locals(unit=Unit)
    cdef bint suits(self, Share share)
    @cython.locals(last=tuple, least_urgent=cython.double)
    cdef bint may_be_taken_for(self, double priority)
    @cython.locals(holder=Request, entry=tuple, named=Unit, unit=Unit)
    cpdef bint victims(self, Request request, Share share, dict found)
    @cython.locals(lack=cython.double)
    cdef double _lack(self, Share share, dict found)
    @cython.locals(unit=Unit, gain=cython.longlong)
    cdef long long _gain(self, Request holder, Share share)
    cdef bint _ends_too_soon(self, Share share)
    cdef bint _would_stay(self, Unit unit, Share share)
