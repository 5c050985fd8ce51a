cimport cython
from flowmodel.engine.adapter cimport Choices, Timer
from flowmodel.engine.flow.handover cimport Flow
from flowmodel.engine.flow.line cimport Line
from flowmodel.engine.flow.port cimport Link, Port
from flowmodel.engine.flow.router cimport Router
from flowmodel.entity cimport Entity

cdef long long _NOBODY

cdef class Source:
    cdef public Allocator allocator
    cdef public long long number
    cdef public object label, preempt
    cdef public double available
    cdef public tuple leads_to
    cdef public dict wanted_by, next_for, watchers
    cdef public bint strict, guarded
    @cython.locals(need=Need)
    cpdef wake(self)
    cpdef give(self, Request request, Share share)
    cdef bint suits(self, Share share)
    cpdef bint victims(self, Request request, Share share, dict found)
    cdef bint may_be_taken_for(self, double priority)

cdef class Taken:
    cpdef release(self, bint finished)

cdef class Door:
    cpdef bint offer(self, Line line, Entity head, Link link, bint is_unrivalled)
    cpdef admit(self, best)

@cython.final
cdef class Share:
    cdef public Source source
    cdef public double count, length
    cdef public object unit, setup
    cdef public bint picky
    cpdef bint is_there(self)

cdef class Need:
    cdef public Allocator allocator
    cdef public list options, waiting, option
    cdef public tuple sources, leads_to
    cdef public long long lacked, size
    cdef public Need rest, later, next_woken
    cdef public double after, foiled
    cdef public Request first
    cdef public bint woken
    cdef public dict victims
    cdef bint _may_preempt, _is_asked
    cdef object __weakref__
    cdef look_again(self)
    @cython.locals(source=Source)
    cpdef add(self, Request request, bint may_fit)
    @cython.locals(source=Source, top=tuple, first=Request)
    cpdef remove(self, Request request)
    @cython.locals(share=Share, option=list)
    cpdef bint fits(self, Request request)
    @cython.locals(rival=Need, ahead=Request)
    cpdef Request ahead_at(self, Source source, Request request)
    cdef bint _is_held_back(self, Source source, Request request)
    @cython.locals(source=Source, rival=Need, first=Request)
    cdef bint is_outranked(self, tuple rank)
    cdef Request first_but(self, Entity entity)
    @cython.locals(source=Source, share=Share, found=dict)
    cdef bint _finds_victims(self, Request request)

cdef class PlaceNeed(Need):
    cdef public Port port
    cdef public dict watchers
    cpdef wake(self)
    cpdef bint fits(self, Request request)

cdef class Request:
    cdef public Allocator allocator
    cdef public Entity entity
    cdef public object station
    cdef public Need need
    cdef public double priority, since, waited, asked
    cdef public long long order, turn, coming
    cdef public tuple rank
    cdef public Link link
    cdef public Line line
    cdef public list units
    cdef public bint in_place, arrived
    cdef public Timer widening
    cdef init_request(self, Allocator allocator, Entity entity, station, double since)
    cpdef ask(self, Need need)
    cpdef bint ask_at_once(self, Need need)
    cpdef enlist(self, bint may_fit=*)
    cpdef withdraw(self)
    cpdef stop_watching(self)
    @cython.locals(inlet=Door)
    cdef take_turn(self)
    @cython.locals(victim=Request)
    cpdef bint makes_way(self)
    @cython.locals(share=Share)
    cpdef take(self)
    @cython.locals(unit=Taken)
    cpdef release(self, bint finished=*)
    cpdef start(self)
    cpdef enter(self, Link link, Flow flow)
    cpdef held_up(self)
    cpdef double length(self)
    cdef site(self)
    cpdef interrupt(self, how, Request by)
    cpdef bint can_stop(self)
    cpdef bint gives_way(self, unit, bint pausing)
    cpdef let_go(self, unit)
    cpdef holdings(self)
    cpdef bint is_at_work(self)
    cpdef bint ends_now(self)

cdef class Allocator(Choices):
    cdef public Need woken
    cdef public dict held_back
    cdef public list candidates, newcomers
    cdef list _early
    cdef public object call_slots, before_slots
    cdef bint _may_fill_a_slot(self)
    cdef public long long turns
    @cython.locals(newcomer=Request)
    cpdef bint choose(self)
    @cython.locals(need=Need, rank=tuple, request=Request, line=Line)
    cdef bint _grants_one(self)
    @cython.locals(link=Link, offer=Request, inlet=Door, router=Router)
    cdef bint _make_offers(self, Line line, bint is_unrivalled)

@cython.locals(line=Line)
cdef touch_all(dict lines)
