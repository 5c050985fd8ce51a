cimport cython
from flowmodel.engine.station cimport Station
from flowmodel.entity cimport Entity

cdef class ArrivalsStation(Station):
    cdef public double until
    cdef Entity _latest
    cdef object _all_series, _group
    cdef list _samplers
    cdef _begin(self, series)
    cdef _send_group(self, series)
    cdef _send_in(self, dict given)
    cdef set_attributes(self, Entity entity, dict given)

cdef class OnDemandStation(ArrivalsStation):
    cdef double _to_come
    cdef _line_up(self)
    cpdef create(self, Entity entity)
