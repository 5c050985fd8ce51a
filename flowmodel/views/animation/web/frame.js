// What each component shows at one moment. frame.py does the same for the film.
"use strict";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const countIn = (cells, state) => sum(cells.map((cell) => cell.state === state));

/** A view of each place, and the entities that a step has left between two components. */
function frameAt(replay, cursor) {
  const { place, state, size, value } = replay.events;
  const present = replay.places.map(() => []);
  const passing = [];
  for (const event of replay.inside(cursor)) {
    const isPassing = state[event] === "passing";
    if (!isPassing) present[place[event]].push(event);
    else if (size[event])
      passing.push({ ...cellOf(replay, event), link: `${place[event]} ${value[event]}` });
  }
  const views = present.map((events, n) =>
    viewOf(replay, n, events, replay.tally(n, cursor)),
  );
  return { cursor, views, passing };
}

function cellOf({ events }, event) {
  const { state, entity, size, slot } = events;
  return {
    event,
    state: state[event],
    entity: entity[event],
    size: size[event],
    slot: slot[event],
  };
}

function viewOf(replay, number, present, tally) {
  let cells = present
    .filter((event) => replay.events.size[event])
    .map((event) => cellOf(replay, event));
  cells.sort((a, b) => a.slot - b.slot);
  const members = Object.values(tally.members).map(([state, entity]) => ({ state, entity }));
  if (members.length) {
    const sizes = new Map(cells.map(({ entity, size }) => [entity, size]));
    const unseated = cells.filter((cell) => !members.some(({ entity }) => entity === cell.entity));
    cells = members
      .map(({ state, entity }) => ({ state, entity: sizes.has(entity) * entity, size: sizes.get(entity) }))
      .concat(unseated.map((cell) => ({ ...cell, state: "paused" })));
  }
  const isPool = replay.places[number].kind === "pool";
  const count = isPool ? countIn(members, "serving") : present.length;
  return { ...tally, count, cells, onDuty: members.length - countIn(members, "off duty") };
}

/** How far along its Path or Conveyor each rider is, head first. motion.py explains the rule. */
function positions({ events }, motion, view, now) {
  const { action, time, value } = events;
  if (motion.step)
    return view.cells.map(({ event }) => (action[event] === "move" ? value[event] : 0));
  let ahead = view.lastOut ? motion.length + motion.speed * (now - view.lastOut[1]) : Infinity;
  return view.cells.map(({ slot: boarded }) => {
    const unhindered = motion.speed * (now - time[boarded]);
    ahead = Math.max(Math.min(unhindered, ahead - value[boarded], motion.length), 0);
    return ahead;
  });
}
