// Opens the replay and keeps every part of the page at the player's moment.
"use strict";

/** While it plays, text and charts are renewed this often, in seconds. Nobody reads faster. */
const TEXT_INTERVAL = 0.2;

class Page {
  constructor(replay) {
    const words = new Words(replay);
    Object.assign(this, { replay, words, sinceText: 0 });
    this.player = new Player(replay, (seconds) => this.show(seconds));
    this.timeline = new Timeline(replay, words, this.player);
    this.controls = new Controls(this.player, words, {
      Escape: () => this.letGo(),
      "[": () => this.timeline.skip(-1),
      "]": () => this.timeline.skip(1),
    });
    this.marker = new Marker(replay);
    this.picture = new Picture(replay, this.marker);
    this.legend = new Legend(replay, this.marker, () => this.show());
    this.panels = new Panels(replay, words);
    this.log = new Log(replay, words);
    this.journey = new Journey(replay, words);
    this.charts = [
      new ThroughputChart(replay, words),
      new ResidenceChart(replay, words, this.marker),
    ];
    showTroubles(replay, words, (trouble) => this.goTo(trouble));
    this.introduce();
    this.listen();
    this.fit();
  }

  introduce() {
    const { words } = this;
    const { title, seed, start, end, clock, warmupEnd, deadlock } = this.replay;
    const span = clock
      ? [start, end].map((time) => words.stamp(time).slice(0, 16).replace("T", " "))
      : [start, end].map((time) => words.roundTime(time));
    if (clock && words.isOneDay) span[1] = span[1].slice(11);
    const facts = [`From ${span.join(" to ")}${clock ? "" : words.unit}`, `seed ${seed}`];
    if (warmupEnd > start)
      facts.push(`figures include the warm-up, up to ${words.roundTime(warmupEnd)}`);
    if (deadlock.length) facts.push(`the run ends in a deadlock of ${deadlock.join(", ")}`);
    document.title = title || "Replay";
    setText(byId("title"), document.title);
    setText(byId("about"), facts.join(" · "));
  }

  listen() {
    const { picture } = this;
    const on = (id, type, act) => byId(id).addEventListener(type, act);
    // While it runs, the log is rewritten between press and release, which makes no click.
    for (const type of ["pointerdown", "click"]) {
      on("app", type, ({ target }) => {
        if (target.dataset.entity) this.follow(Number(target.dataset.entity));
      });
    }
    on("marks", "pointerdown", (event) => (this.pressed = picture.under(event)));
    on("marks", "click", () => {
      if (this.pressed.entity) this.follow(this.pressed.entity);
      else this.choose(this.pressed.place);
    });
    on("marks", "pointermove", (event) => this.hover(picture.under(event)));
    on("follow", "input", ({ target }) => this.follow(target.valueAsNumber || 0));
    for (const [id, direction] of Object.entries({ "zoom-in": 1, "zoom-out": -1 })) {
      on(id, "click", () => {
        picture.zoomBy(direction);
        this.show();
      });
    }
    on("viewport", "scroll", () => this.fit());
    new ResizeObserver(() => this.fit()).observe(byId("window"));
    prefersDark.addEventListener("change", () => {
      this.legend.show();
      this.fit();
    });
  }

  hover({ entity, place }) {
    const occupant = this.frame.entities.get(entity);
    const waiting = occupant?.cause ? `, waiting for ${occupant.cause}` : "";
    const name = this.replay.elements[place]?.name ?? "";
    byId("marks").title = occupant ? this.words.subject(occupant.event) + waiting : name;
    byId("marks").style.cursor = entity || place >= 0 ? "pointer" : "";
  }

  follow(entity) {
    const field = byId("follow");
    if ((field.valueAsNumber || 0) !== entity) field.value = entity || "";
    this.marker.followed = entity;
    this.show();
  }

  /** Mark an element in the picture and among the panels, or none for -1. */
  choose(place) {
    for (const panel of document.querySelectorAll(".panel"))
      panel.classList.toggle("chosen", Number(panel.dataset.panel) === place);
    this.picture.chosen = place;
    this.fit();
  }

  letGo() {
    this.follow(0);
    this.choose(-1);
  }

  goTo({ place, worst }) {
    this.player.stop();
    this.player.seek(worst);
    if (place >= 0) this.picture.centreOn(this.picture.scene.spots[place].rect.centre);
    this.choose(place);
    byId("stage").scrollIntoView({ block: "nearest" });
  }

  fit() {
    this.timeline.fit();
    this.picture.fit();
    this.show();
  }

  /** `seconds` is how long it played since the last frame, and 0 after a jump. */
  show(seconds = 0) {
    const { cursor, time } = this.player;
    if (this.frame?.cursor !== cursor) this.frame = new Frame(this.replay, cursor);
    this.picture.show(this.frame.at(time), seconds);
    this.controls.show();
    this.timeline.show(time);
    if (seconds && (this.sinceText += seconds) < TEXT_INTERVAL) return;
    this.sinceText = 0;
    this.panels.show(this.frame);
    this.log.show(cursor);
    this.journey.show(this.marker.followed, this.frame);
    for (const chart of this.charts) chart.show(countBefore(this.replay.exits, cursor), time);
  }
}

async function openPage() {
  const replay = new Replay(await unpack(byId("data").textContent));
  byId("notice").hidden = true;
  byId("app").hidden = false;
  window.page = new Page(replay);
}

openPage().catch((error) => {
  byId("notice").hidden = false;
  setText(
    byId("notice"),
    `This replay could not be opened (${error}). It needs a browser from 2023 or later.`,
  );
  throw error;
});
