cimport cython

cdef long long ORDINARY
cdef long long CANCELLED
cdef bint _COMPILED

cdef class Timer:
    cdef public Actor actor
    cdef public object payload
    cdef public double time
    cdef public long long kind
    cpdef cancel(self)

cdef class Choices:
    cdef public Clock clock
    cdef public bint pending
    cdef public Choices following
    cdef public object stale, last_stale, later
    cpdef schedule(self)
    cpdef afterwards(self, action)
    cpdef bint choose(self)

@cython.final
cdef class Clock:
    cdef public object env, tickets, failure
    cdef public list heap, awaiting
    cdef public double now
    cdef public long long background, cancelled
    cdef public bint busy, is_private
    cdef public dict due, due_next
    cdef public Choices undecided
    cdef public Actor actor
    cdef bint _choice_is_booked
    cdef set _changes
    cdef object _simpy_run
    cpdef double sync(self)
    cpdef soon(self, action, bint may_choose=*)
    cpdef do(self, send, value, process, bint may_choose)
    @cython.locals(entry=tuple, time=cython.double)
    cdef _end_event(self, bint may_choose)
    @cython.locals(entry=tuple, timer=Timer, kind=cython.longlong, time=cython.double)
    @cython.locals(instant=cython.double, allowance=cython.longlong, most=cython.longlong)
    @cython.locals(endless=cython.bint)
    cpdef run(self, double until, over)
    cdef bint _is_plain(self)

@cython.final
cdef class Actor:
    cdef public Clock clock
    cdef public object label, timers, process, send
    cpdef start(self, behaviour)
    cpdef resume(self, value)
    @cython.locals(timer=Timer)
    cpdef Timer advance(self, double delay, value)
    @cython.locals(timer=Timer)
    cpdef Timer jump(self, double time, value, priority=*, ticket=*)
    cpdef Timer alarm(self, double time, value, long long kind=*, priority=*)
    cpdef change_at(self, double time, value, priority=*)
    cdef _refuse(self, what, double value, least)

@cython.locals(time=cython.double, others=cython.double)
cdef bint _is_before(tuple entry, tuple other)
@cython.locals(place=cython.longlong)
cdef _push(list heap, tuple entry)
@cython.locals(last=tuple, place=cython.longlong, child=cython.longlong)
cdef _pop(list heap)
cdef _schedule(event, value, double time, double priority)
cdef _unscheduled(kind, env, generator)
