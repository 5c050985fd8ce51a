cimport cython
from flowmodel.engine.adapter cimport Clock, Timer
from flowmodel.engine.flow.line cimport Key
from flowmodel.engine.resources.activity cimport Activity
from flowmodel.engine.resources.resource cimport Resource, Unit
from flowmodel.entity cimport Entity

cdef long long SERVING
cdef long long _CLOCK
cdef long long _DUTY
cdef long long _BUSY
cdef long long _JOBS

@cython.final
cdef class Mode:
    cdef public object name, job, uptime, time, crew
    cdef public long long by
    cdef public bint is_planned, renews, is_fixed
    cdef public Key priority
    cdef public list tally

@cython.final
cdef class Downtime:
    cdef public Resource resource
    cdef public object owner, on_down, on_up
    cdef public list modes, staff
    cdef public Entity nobody

@cython.final
cdef class Wear:
    cdef public Downtime downtime
    cdef public Mode mode
    cdef public Unit unit
    cdef public double left
    cdef public bint is_spent
    cdef bint _is_running
    cdef double _due
    cdef Timer _timer
    cdef Clock _clock
    cdef renew(self)
    cpdef follow(self)
    cdef _set_timer(self)
    cpdef count_job(self)
    cdef _fall_due(self)
    cpdef go_down(self)

cdef class Repair(Activity):
    cdef public Wear wear
    cdef public object name
    cdef public list tally, following
    @cython.locals(other=Wear)
    cpdef finish(self)
