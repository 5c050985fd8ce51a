cimport cython
from flowmodel.entity cimport Entity

@cython.final
cdef class Stop:
    cdef public object kind, station, sampler, onward
    cdef public long long index
    cdef public Stop following
    cdef double _mean, _left
    cdef object _workload
    cpdef double mean_time(self, Entity entity)
    cpdef double work_left(self, Entity entity)

@cython.final
cdef class Dispatch:
    cdef dict _lanes
    cdef object _way_out, _stops
    cdef bint _is_first
    @cython.locals(stop=Stop)
    cpdef settle(self, Entity entity)

@cython.final
cdef class StepTimes:
    cdef object _routing, _stream
    cdef dict _by_duration
    @cython.locals(first=Entity, stop=Stop)
    cpdef double draw(self, Entity entity)

@cython.final
cdef class Rule:
    cdef long long _number
    cdef object _run
    @cython.locals(value=cython.double, stop=Stop)
    cpdef key(self, Entity entity)
