cimport cython
from cpython.array cimport array

cdef bint _COMPILED

@cython.final
cdef class RowBuffer:
    cdef array _cells
    cdef long long _used, _room, _most, _cleared
    cdef object _on_full
    @cython.locals(at=cython.longlong)
    cpdef add(self, long long entity, long long code, long long cause, double entered, double ready, double left, double wait, long long server)
    cdef _make_room(self)
