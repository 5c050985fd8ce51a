// Opens the replay and keeps every part of the page at the player's moment.
"use strict";

const AFTERGLOW_SECONDS = 0.35;

class Page {
  constructor(replay) {
    const words = new Words(replay);
    const show = () => this.show();
    this.replay = replay;
    this.player = new Player(replay, show);
    this.controls = new Controls(this.player, words, (entity) => this.follow(entity));
    this.marks = new Marks(replay, words);
    this.picture = new Picture(replay, this.marks);
    this.legend = new Legend(replay, this.marks, show);
    this.panels = new Panels(replay, words);
    this.log = new Log(replay, words);
    this.journey = new Journey(replay, words);
    this.charts = [
      new ThroughputChart(replay, words),
      new ResidenceChart(replay, words, this.marks),
    ];
    this.introduce(words);
    this.listen();
    this.fit();
  }

  introduce(words) {
    const { title, seed, start, end, clock, warmupEnd, deadlock } = this.replay;
    const span = clock
      ? [start, end].map((time) => words.clock(time).replace(/:00$/, ""))
      : [start, end].map((time) => words.roundTime(time));
    const facts = [`From ${span.join(" to ")}${clock ? "" : words.unit}`, `seed ${seed}`];
    if (warmupEnd > start)
      facts.push(`counts include the warm-up, up to ${words.roundTime(warmupEnd)}`);
    if (deadlock.length) facts.push(`the run ends in a deadlock of ${deadlock.join(", ")}`);
    document.title = title || "Replay";
    setText(byId("title"), document.title);
    setText(byId("about"), facts.join(" · "));
  }

  listen() {
    // While it runs, an entity is redrawn between press and release, which makes no click.
    document.addEventListener("pointerdown", (event) => this.followTarget(event.target));
    document.addEventListener("click", (event) => {
      this.followTarget(event.target);
      if (event.target.matches(".box")) this.choosePlace(event.target.dataset.place);
    });
    byId("follow").addEventListener("input", (event) =>
      this.follow(event.target.valueAsNumber || 0),
    );
    byId("zoom-in").addEventListener("click", () => this.picture.zoomBy(1));
    byId("zoom-out").addEventListener("click", () => this.picture.zoomBy(-1));
    addEventListener("resize", () => this.fit());
  }

  followTarget(target) {
    const mark = target.closest("[data-entity]");
    if (mark) this.follow(Number(mark.dataset.entity));
  }

  follow(entity) {
    const field = byId("follow");
    if ((field.valueAsNumber || 0) !== entity) field.value = entity || "";
    this.marks.followed = entity;
    this.show();
  }

  choosePlace(number) {
    for (const old of document.querySelectorAll(".chosen")) old.classList.remove("chosen");
    const panel = document.querySelector(`[data-panel="${number}"]`);
    panel.classList.add("chosen");
    panel.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  fit() {
    this.picture.fit();
    this.show();
  }

  show() {
    const { cursor, time, speed, isRunning } = this.player;
    if (this.frame?.cursor !== cursor) this.frame = frameAt(this.replay, cursor);
    this.controls.show();
    this.picture.show(this.frame, time, isRunning ? speed * AFTERGLOW_SECONDS : 0);
    this.panels.show(this.frame, time);
    this.log.show(cursor);
    this.journey.show(this.marks.followed, cursor, time);
    for (const chart of this.charts) chart.show(countBefore(this.replay.exits, cursor), time);
  }
}

async function openPage() {
  const replay = new Replay(await unpack(byId("data").textContent));
  byId("notice").hidden = true;
  byId("app").hidden = false;
  return new Page(replay);
}

openPage().catch((error) => {
  byId("notice").hidden = false;
  setText(
    byId("notice"),
    `This replay could not be opened (${error}). It needs a browser from 2023 or later.`,
  );
  throw error;
});
