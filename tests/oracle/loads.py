"""Processes that take several entities at once: loads and kits."""

from dataclasses import dataclass
from functools import partial

from tests.oracle.process import Process
from tests.oracle.staff import Waiting
from tests.oracle.stations import Entity, Stay
from tests.oracle.work import Job


@dataclass(eq=False)
class Part(Stay):
    """An entity of a load that has been served."""

    job: Job | None = None

    def waiting(self):
        return []

    def leave(self):
        self.job.leave()

    @property
    def request(self):
        return None


class Gatherer(Process):
    """Its links are never open: it takes its entities when the hand-overs are done."""

    takes_any = True
    taking = False

    def is_open(self, stay, link):
        return False

    def groups(self, key):
        """The offers for each value of the attribute, in each input's own order."""
        lines = {}
        for offer in self.offers(busy_too=True, all_willing=True):
            lines.setdefault(offer[0], []).append(offer)
        groups = {}
        while lines := {sender: line for sender, line in lines.items() if line}:
            offer = min(lines.values(), key=lambda line: self.by_age and line[0][1].stamp).pop(0)
            groups.setdefault(offer[1].entity.kind if key in self.spec else None, []).append(offer)
        return groups.values()

    def candidates(self):
        whole = [] if self.taking else self.whole_sets()
        for offers in sorted(whole, key=lambda each: self.request_of(each).rank[1:]):
            start = partial(self.take_all, offers)
            yield Waiting(self.request_of(offers), start, Stay(offers[0][1].entity), self)

    def requests_outside(self):
        return [each.request for each in self.candidates()]

    def take_all(self, offers):
        job = Job(self.stand_in([stay.entity for _, stay, _ in offers]), process=self)
        job.ask(self.request_of(offers))
        job.take_staff()
        self.stays.append(job)
        self.taking = True
        for sender, stay, link in offers:
            sender.send(stay, link)
        self.taking = False
        job.come_in()
        job.proceed()
        for sender, _, _ in offers:
            sender.push()

    def claim(self, stay, link):
        self.expected += 1


class Loader(Gatherer):
    def whole_sets(self):
        least, most = self.spec["batch"]
        return [group[:most] for group in self.groups("batch_by") if len(group) >= least]

    def request_of(self, offers):
        since = min(stay.stamp for _, stay, _ in offers[: self.spec["batch"][0]])
        return self.request(offers[0][1].entity, since)

    def stand_in(self, entities):
        self.engine.seen["load"] += len(entities) > 1
        return Entity(entities[0].id, entities[0].kind, entities, served_by=entities[0].served_by)

    def admit(self, entity):
        pass

    def finish(self, job):
        parts = [Part(entity, job.came, job=job) for entity in job.entity.parts]
        self.stays.remove(job)
        self.stays += parts
        job.inside = len(parts)
        for part in parts:
            self.stamp(part)
        self.push()


class Assemble(Gatherer):
    def request_of(self, offers):
        return self.request(offers[0][1].entity, min(stay.stamp for _, stay, _ in offers))

    def whole_sets(self):
        kits = []
        for group in self.groups("match"):
            kit = []
            for name, count in self.spec["parts"].items():
                kit += [offer for offer in group if offer[0].name == name][:count]
            if len(kit) == sum(self.spec["parts"].values()):
                kits.append(kit)
        return kits

    def stand_in(self, entities):
        self.engine.seen["kit"] += 1
        return entities[0]

    def admit(self, entity):
        if not any(job.entity is entity for job in self.stays):
            self.engine.write(self, "consumed", entity)
            self.engine.depart(entity)
