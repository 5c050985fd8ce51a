// Where those on the floor are drawn at one moment. travellers.py does the same for the film.
"use strict";

/** Where a traveller is on a `Course` of trips.py. */
function whereabouts(course, time) {
  const after = countWhile(course, ([when]) => when <= time);
  const [start, ...here] = course[Math.max(after - 1, 0)];
  const [end, ...there] = course[Math.min(after, course.length - 1)];
  const before = course.slice(0, after + 1).findLast(([, x]) => x !== there[0]);
  const at = toward(here, there, end > start ? (time - start) / (end - start) : 0);
  return { at, facesLeft: before?.[1] > there[0], isMoving: end > start };
}

class Travellers {
  constructor({ views, time }, scale, looks) {
    Object.assign(this, { scale, looks, members: new Map(), entities: new Map() });
    Object.assign(this, { parked: new Map(), uncarried: new Map() });
    for (const { courses } of views.filter(({ element }) => element.kind === "move"))
      for (const [entity, course] of courses) this.uncarried.set(entity, whereabouts(course, time));
    for (const { element, members, courses } of views) {
      if (element.kind !== "pool" || !element.point) continue;
      for (const member of members) {
        const course = courses.get(member.seat) ?? [[0, ...element.point]];
        this.add(member, element.icon, whereabouts(course, time));
      }
    }
    for (const [entity, found] of this.uncarried) this.entities.set(entity, this.placed(found));
  }

  add({ place, seat, entity, state }, icon, there) {
    const load = this.uncarried.get(entity);
    const carries = load && distance(load.at, there.at) === 0;
    // One at work is drawn beside its entity.
    if (entity && ["serving", "setup"].includes(state) && !there.isMoving && !carries) return;
    const found = this.placed(there);
    this.members.set(`${place} ${seat}`, found);
    if (!carries) return;
    this.uncarried.delete(entity);
    const [x, y] = this.looks.loads[icon] ?? this.looks.loads[""];
    this.entities.set(entity, { ...found, at: moved(found.at, [found.facesLeft ? -x : x, y]) });
  }

  placed(found) {
    const [at, node] = [moved(ORIGIN, found.at, this.scale), found.at.join()];
    if (found.isMoving) return { ...found, at };
    const [{ parking }, turn] = [this.looks, this.parked.get(node) ?? 0];
    this.parked.set(node, turn + 1);
    return { ...found, at: moved(at, parking[turn % parking.length]) };
  }
}
