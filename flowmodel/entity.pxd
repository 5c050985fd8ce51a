cimport cython

cdef class Context:
    cdef public object clock
    cdef public set attributes_read
    cdef public bint looked, looked_at_time, drew

cdef class Entity:
    cdef public long long id, gave_up, unit, turn
    cdef public Context context
    cdef public double created, entered, ready, waited, paused
    cdef public dict attributes, memory
    cdef public list grants
    cdef public object parts, line, job, booked, stop
    cdef public Entity parent
    cdef init_entity(self, long long number, Context context, double now)
    @cython.locals(member=Entity)
    cpdef remember(self, key, value)
    @cython.locals(first=Entity)
    cpdef recall(self, key)
    cdef _in_shop(self)
    cpdef get(self, name, default=*)
    @cython.locals(part=Entity)
    cpdef lookup(self, name, default)
    @cython.locals(first=Entity)
    cpdef dict all_attributes(self)

cdef bint _same(one, other)
@cython.locals(first=Entity)
cpdef Entity batch_of(parts)
