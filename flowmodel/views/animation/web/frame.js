// What each component shows at one moment. frame.py does the same for the film.
"use strict";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const countIn = (cells, state) => sum(cells.map((cell) => cell.state === state));

/** A view of each place, and the entities that a step has left between two components. */
function frameAt(replay, cursor) {
  const { place, state, size, value } = replay.events;
  const present = replay.places.map(() => []);
  const walkers = replay.places.map(() => 0);
  const passing = [];
  for (const event of replay.inside(cursor)) {
    const isPassing = state[event] === "passing";
    const here = replay.places[isPassing ? value[event] : place[event]];
    if (size[event] && (isPassing || here.kind === "path")) walkers[here.target] += 1;
    if (!isPassing) present[place[event]].push(event);
    else if (size[event])
      passing.push({ ...cellOf(replay, event), link: `${place[event]} ${value[event]}` });
  }
  const views = present.map((events, n) =>
    viewOf(replay, n, events, walkers[n], replay.tally(n, cursor)),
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

function viewOf(replay, number, present, walkers, tally) {
  const place = replay.places[number];
  const levels = place.plain ? [0, 0, 0, 0, 0, place.size] : tally.levels;
  let cells = present
    .filter((event) => replay.events.size[event])
    .map((event) => cellOf(replay, event));
  cells.sort((a, b) => a.slot - b.slot);
  let count = present.length;
  if (place.kind === "pool") {
    count = levels[0];
    cells = emptyServers(place, { serving: count, idle: levels[5] }, 0);
  } else if (place.kind === "process" && place.size) {
    cells = servers(place, cells, walkers, levels);
  }
  return { ...tally, count, cells, walkers, onDuty: sum(levels) };
}

/** The jobs on their servers, and the other servers in the states that are left over. */
function servers(place, jobs, walkers, levels) {
  let down = Math.max(levels[3] - countIn(jobs, "down"), 0);
  const inState = (state) =>
    jobs.filter((job) => job.state === state).sort((a, b) => a.entity - b.entity);
  const [paused, finished] = [inState("paused"), inState("blocked")];
  // A server may fail under a finished entity. A paused one shares a cell if there is no other.
  const onFailed = finished.slice(levels[1]).slice(0, down);
  down -= onFailed.length;
  const free = Math.max(sum(levels) - jobs.length + paused.length - down, 0);
  const sharing = paused.slice(
    0,
    Math.min(Math.max(jobs.length + free + down - place.size, 0), down),
  );
  down -= sharing.length;
  for (const job of [...onFailed, ...sharing]) job.state = "down";
  const reserved = Math.min(walkers, free);
  const cells = emptyServers(place, { reserved, idle: free - reserved, down }, jobs.length);
  if (!place.seated) return jobs.concat(cells);
  for (const job of jobs) cells.splice(job.slot, 0, job);
  return cells;
}

function emptyServers(place, counts, taken) {
  const wanted = Math.max(place.size - taken, 0);
  return Object.entries({ ...counts, "off duty": wanted })
    .flatMap(([state, count]) => Array(count).fill({ state, entity: 0, size: 0 }))
    .slice(0, wanted);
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
