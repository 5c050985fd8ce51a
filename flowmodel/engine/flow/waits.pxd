cimport cython
from flowmodel.engine.adapter cimport Clock
from flowmodel.entity cimport Entity
from flowmodel.records.buffer cimport RowBuffer

@cython.final
cdef class Waits:
    cdef public list causes
    cdef public dict open
    cdef Clock _clock
    cdef RowBuffer _rows
    cdef object _tracer
    cdef dict _numbers
    cpdef begin(self, Entity entity, long long station, long long cause)
    cpdef end(self, Entity entity, long long cause=*)
    cpdef add(self, Entity entity, long long station, long long cause, double start, double end)
