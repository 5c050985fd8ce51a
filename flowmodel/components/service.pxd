cimport cython
from flowmodel.engine.flow.port cimport Link
from flowmodel.engine.resources.activity cimport Activity
from flowmodel.engine.resources.allocator cimport Allocator, Need, Request
from flowmodel.engine.resources.inlet cimport StaffInlet
from flowmodel.engine.resources.resource cimport Resource, Unit
from flowmodel.engine.station cimport Station
from flowmodel.entity cimport Entity

cdef long long SERVING
cdef long long BLOCKED
cdef long long RESERVED
cdef long long SETUP
cdef long long HANDLING
cdef long long _BOOKED
cdef long long _RUNNING
cdef long long _UNLOADING
cdef long long _WRAPPING_UP
cdef long long _DONE
cdef long long _MOST_RESTARTS
cdef long long _MOST_SETBACKS

cdef class PlainStation(Station):
    pass

cdef class Task(Activity):
    cdef public Job job
    cdef public long long doing
    cdef public object name, crew
    cdef bint _is_waiting
    cpdef begin(self)
    cpdef held_up(self)
    cpdef start(self)
    cpdef stop(self)
    cpdef finish(self)
    cpdef interrupt(self, how, Request by)

cdef class Job(Activity):
    cdef public ProcessStation process
    cdef public Unit server
    cdef public Need staff
    cdef public bint is_staffed, has_begun
    cdef public long long stage, restarts, setbacks, count
    cdef public double whole, ran
    cdef public dict drawn
    cdef public Task setup, loading, unloading
    cdef bint _is_waiting
    cdef init_job(self, ProcessStation process, Entity entity, double since)
    cpdef double length(self)
    cpdef show(self, long long doing)
    @cython.locals(part=Entity)
    cdef sit(self, Unit server)
    cpdef start(self)
    cpdef held_up(self)
    cpdef go_on(self)
    cdef Task _next_task(self)
    cdef task_done(self, Task task)
    cpdef finish(self)
    cdef _count_run(self)
    cdef leave_server(self)
    @cython.locals(task=Task)
    cpdef stop(self)
    cdef bint spoil(self, how)
    cpdef interrupt(self, how, Request by)
    @cython.locals(task=Task)
    cdef drop_staff(self)
    cpdef let_go(self, unit)
    cdef bint _is_unfinished(self)
    cpdef bint gives_way(self, unit, bint pausing)
    cpdef bint can_stop(self)
    cpdef bint ends_now(self)
    @cython.locals(task=Task)
    cpdef bint is_at_work(self)
    cpdef holdings(self)

cdef class ProcessStation(Station):
    cdef public Allocator allocator
    cdef public double since
    cdef public Need seat
    cdef public bint takes_loads, is_tended, has_lent
    cdef public object time, setups, load, unload
    cdef Resource _resource
    cdef StaffInlet _staff_inlet
    cdef object _operator, _wrap_up
    cdef list _makes, _scrap_links
    cdef Link _lost
    cdef bint _runs_at_once, _leaves_at_once
    cdef _sampler(self, argument)
    cdef _add_servers(self, shifts, bint has_seats)
    @cython.locals(job=Job)
    cpdef Request new_request(self, Entity entity, double since)
    cdef _finish(self, Activity activity)
    @cython.locals(job=Job)
    cdef Job _new_job(self, Entity entity)
    @cython.locals(servers=Resource)
    cdef reserve(self, Entity entity, Link link)
    @cython.locals(job=Job)
    cpdef bint receive(self, Entity entity)
    cdef _begin(self, Job job)
    @cython.locals(servers=Resource)
    cpdef double setup_on(self, Job job, Unit unit)
    cpdef Task task(self, Job job, time, name)
    @cython.locals(wrap_up=cython.double)
    cdef end_work(self, Job job)
    cpdef make(self, Job job, long long done)
    @cython.locals(part=Entity)
    cdef send_on(self, Job job, Link link)
    @cython.locals(job=Job)
    cpdef left(self, Entity entity, Link link)
    cdef waste(self, Job job)
    @cython.locals(job=Job)
    cpdef failed(self, Unit server, Need repair)
    @cython.locals(job=Job)
    cpdef repaired(self, Unit server)
