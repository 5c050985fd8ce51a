"""Shifts, servers and pools, and the requests that hold their members."""

import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

PLENTY = 150  # stands for an unlimited level: no network has as many entities


class Roster:
    """A level that is a number, or follows shifts."""

    def __init__(self, size):
        size = size if isinstance(size, dict) else {"shifts": [[0, size]]}
        shifts = [(start, PLENTY if level is None else level) for start, level in size["shifts"]]
        offsets = itertools.count(0, size["cycle"]) if size.get("cycle") else [0]
        self.changes = ((offset + start, level) for offset in offsets for start, level in shifts)
        self.pauses = size.get("in_progress") == "pause"
        self.most = max(level for _, level in shifts)
        self.level, self.coming = next(self.changes)[1], next(self.changes, None)

    def changes_at(self, now):
        """Take the next level if it is due."""
        if not self.coming or self.coming[0] != now:
            return False
        self.level, self.coming = self.coming[1], next(self.changes, None)
        return True


@dataclass(eq=False)
class Member:
    pool: "Pool"
    holder: object = None
    down: bool = False
    set_for: str | None = None
    changing: bool = False  # whether a setup has been begun on it and not finished
    uptime: float = math.inf  # the service left in it before it fails

    def suits(self, kind):
        return self.set_for == kind and not self.changing


class Pool:
    """Staff, or the servers of one Process."""

    def __init__(self, engine, name, size, strict=False, preempt=None):
        self.engine, self.name, self.strict, self.preempt = engine, name, strict, preempt
        self.roster = Roster(size)
        self.members = [Member(self) for _ in range(self.roster.most)]
        self.on_duty = self.members[: self.roster.level]  # the longest idle first
        self.off_duty = self.members[self.roster.level :]  # the next to come back first
        self.users = []

    def free(self):
        return [member for member in self.on_duty if not member.holder and not member.down]

    def surplus(self):
        return len(self.on_duty) - self.roster.level

    def holders(self):
        """Those who got their members last come first."""
        holders = {member.holder for member in self.on_duty if member.holder}
        return sorted(holders, key=lambda holder: -holder.turn)

    def give_back(self, member):
        member.holder = None
        self.to_the_back(member)
        if self.surplus() > 0:
            self.send_off(member)

    def to_the_back(self, member):
        self.on_duty.sort(key=lambda other: other is member)

    def send_off(self, member):
        self.on_duty.remove(member)
        self.off_duty.insert(0, member)

    def change_idle(self):
        while self.surplus() < 0:
            self.on_duty.append(self.off_duty.pop(0))
        idle = [member for member in self.on_duty[::-1] if not member.holder]
        if self.surplus() > 0 and sum(member.down for member in idle) > 1:
            self.engine.leave_open("which of the servers that are down leaves first")
        for member in sorted(idle, key=lambda member: not member.down)[: max(self.surplus(), 0)]:
            self.send_off(member)

    def change_level(self):
        self.change_idle()

        def staying():
            return sum(bool(m.holder) and not m.holder.is_ending(m) for m in self.on_duty)

        for holder in self.holders() if self.roster.pauses else []:
            if staying() > self.roster.level and holder.can_pause():
                holder.stop("resume")

    def is_ample(self):
        """Whether every job that could be under way could have its staff at once."""
        if self.strict or self.preempt or self.engine.has_pieces or self.is_a_crew():
            return False
        return sum(user.most_taken(self) for user in self.users) <= self.roster.level

    def is_a_crew(self):
        parts = (
            p.spec.get(key, {}) for p in self.engine.processes for key in ("setup", "failures")
        )
        return any(self.name in part.get("needs", ()) for part in parts)


class Need(NamedTuple):
    pools: tuple  # any one of these
    count: int
    member: Member | None = None  # who must be among them, while on duty
    kind: str | None = None  # of a server: what it had best be set up for

    def dislike(self, member):
        return member is not self.member, not self.kind or not member.suits(self.kind)


@dataclass(eq=False)
class Request:
    """All or nothing, for a job, a repair or a setup. By itself it is never stopped."""

    engine: object
    needs: list
    rank: tuple = ()
    work: object = None  # whom to tell when it is granted or stopped
    stocks: dict = field(default_factory=dict)
    members: list = field(default_factory=list)
    granted: bool = False
    turn: int = 0

    def pools(self):
        return {pool for need in self.needs for pool in need.pools} | self.stocks.keys()

    def is_ending(self, member):
        return bool(self.work) and self.work.is_ending(member)

    def can_pause(self):
        return bool(self.work) and self.work.can_pause()

    def stop(self, how):
        self.work.stop(how)

    def plan(self):
        """A pool for each need and whom to interrupt, or None if it cannot start now."""
        if any(stock.level < amount for stock, amount in self.stocks.items()):
            return None
        allowed = {
            need: [p for p in need.pools if not self.must_give_way(p)] for need in self.needs
        }
        victims = {}
        for need, pools in allowed.items():
            ways = [(pool, victims) for pool in pools]
            ways += [(p, self.victims_for(need, p, victims)) for p in pools if p.preempt]
            victims = next((way[1] for way in ways if is_met(need, *way)), victims)
        fit = [[p for p in allowed[need] if is_met(need, p, victims)] for need in self.needs]
        return ([pools[0] for pools in fit], victims) if all(fit) else None

    def must_give_way(self, pool):
        waiting = self.engine.waiting() if pool.strict else []
        if any(e.sender and {"order", "overtaking"} <= e.sender.spec.keys() for e in waiting):
            self.engine.leave_open("who ranks ahead among those who overtake in an order")
        return any(
            each.request.rank < self.rank and pool in each.request.pools() for each in waiting
        )

    def victims_for(self, need, pool, victims):
        weaker = [
            holder
            for holder in pool.holders()
            if holder.can_pause() and holder.work.can_yield() and holder.rank[0] > self.rank[0]
        ]
        wanted = need.member and need.member.holder
        for holder in sorted(weaker, key=lambda holder: (holder is not wanted, -holder.rank[0])):
            if not is_met(need, pool, victims):
                victims = victims | {holder: victims.get(holder, pool.preempt)}
        return victims

    def grant(self):
        chosen, victims = self.plan()
        for victim, how in victims.items():
            self.engine.seen["interrupted, to " + how] += 1
            victim.stop(how)
        for need, pool in zip(self.needs, chosen, strict=True):
            self.members += sorted(pool.free(), key=need.dislike)[: need.count]
        for member in self.members:
            member.holder = self
        for stock, amount in self.stocks.items():
            stock.take(amount)
        self.stocks, self.granted, self.turn = {}, True, next(self.engine.ranks)

    def split_off(self, members):
        """Hand some members to a request of their own."""
        other = Request(self.engine, [], members=members)
        self.members = [member for member in self.members if member not in members]
        for member in members:
            member.holder = other
        return other

    def give_back(self, members=None):
        self.granted = False
        for member in list(self.members if members is None else members):
            self.members.remove(member)
            member.pool.give_back(member)
            self.engine.withheld |= {member.pool, *(p for u in member.pool.users for p in u.shared)}


def is_met(need, pool, victims):
    """Whether this pool would have enough free once these requests are stopped."""
    freed = [member for member in pool.on_duty if member.holder in victims]
    if need.member in pool.on_duty and need.member not in pool.free() + freed:
        return False
    return len(pool.free()) + len(freed) - max(pool.surplus(), 0) >= need.count


class Waiting(NamedTuple):
    request: Request
    start: object  # call it to start what the request is for
    stay: object = None
    sender: object = None  # where it waits, if that is outside

    def is_in_line_with(self, other):
        """Whether the order of the component that both wait in decides between them."""
        alike = self.sender is other.sender and self.request.rank[0] == other.request.rank[0]
        return alike and self.sender and self.stay.link is other.stay.link
