// Opens the replay and keeps every part of the page at the player's moment.
"use strict";

/** While it plays, text and charts are renewed this often, in seconds. Nobody reads faster. */
const TEXT_INTERVAL = 0.2;

class Page {
  constructor(replays) {
    const [replay, words] = [replays[0], new Words(replays[0])];
    const choices = { followed: 0, chosen: -1, zoom: 1, isPresenting: false };
    Object.assign(this, { replays, replay, words, choices, sinceText: 0, parts: [] });
    this.player = new Player(replays, (seconds) => this.show(seconds));
    this.timeline = new Timeline(replays, words, this.player);
    this.controls = new Controls(this.player, words, {
      Escape: () => this.letGo(),
      p: () => this.present(!choices.isPresenting),
      "[": () => this.timeline.skip(-1),
      "]": () => this.timeline.skip(1),
    });
    this.pictures = replays.map((each) => new Picture(each, new Words(each), choices));
    this.picture = this.pictures[0];
    document.body.classList.toggle("comparing", replays.length > 1);
    if (replays.length === 1) {
      this.parts = [Panels, Log, Journey, ThroughputChart].map(
        (Part) => new Part(replay, words, choices),
      );
      this.parts.push(new ResidenceChart(replay, words, this.picture.marker));
      showTroubles(replay, words, (trouble) => this.goTo(trouble));
    }
    this.introduce();
    this.listen();
    this.colorBy(0);
  }

  introduce() {
    const { words } = this;
    const { title, seed, start, end, clock, warmupEnd, colorings } = this.replay;
    const span = clock
      ? [start, end].map((time) => words.stamp(time).slice(0, 16).replace("T", " "))
      : [start, end].map((time) => words.roundTime(time));
    if (clock && words.isOneDay)
      span[1] = words.date(end) === words.date(start) ? span[1].slice(11) : "24:00";
    const facts = [`From ${span.join(" to ")}${clock ? "" : words.unit}`, `seed ${seed}`];
    if (this.replays.length > 1) facts.push("one run of each plan, with the same random numbers");
    if (warmupEnd > start)
      facts.push(`figures count from the warm-up's end, ${words.roundTime(warmupEnd)}`);
    for (const { name, deadlock } of this.replays)
      if (deadlock.length)
        facts.push(`${name || "the run"} ends in a deadlock of ${deadlock.join(", ")}`);
    setText(byId("title"), (document.title = title));
    setText(byId("about"), facts.join(" · "));
    setText(byId("noun"), capital(words.noun()));
    byId("color-by").append(
      ...[...colorings, ["nothing"]].map(([name]) => html("option", {}, name)),
    );
    byId("color-by").parentNode.hidden = !colorings.length;
  }

  listen() {
    const on = (id, type, act) => byId(id).addEventListener(type, act);
    // While it runs, the log is rewritten between press and release, which makes no click.
    for (const type of ["pointerdown", "click"])
      on(
        "app",
        type,
        ({ target }) => target.dataset.entity && this.follow(Number(target.dataset.entity)),
      );
    on("follow", "input", ({ target }) => this.follow(target.valueAsNumber || 0));
    on("color-by", "change", ({ target }) => this.colorBy(target.selectedIndex));
    on("zoom-in", "click", (event) => this.zoom(event, ZOOM_STEP));
    on("zoom-out", "click", (event) => this.zoom(event, 1 / ZOOM_STEP));
    on("presenting", "click", () => this.present(!this.choices.isPresenting));
    document.addEventListener(
      "fullscreenchange",
      () => document.fullscreenElement || this.present(false),
    );
    prefersDark.addEventListener("change", () => this.colorBy(byId("color-by").selectedIndex));
    for (const picture of this.pictures) {
      const { viewport, brush } = picture;
      let pressed;
      brush.canvas.addEventListener("pointerdown", (event) => (pressed = picture.under(event)));
      brush.canvas.addEventListener("pointermove", (event) => picture.point(event));
      brush.canvas.addEventListener("click", () =>
        pressed.entity ? this.follow(pressed.entity) : this.choose(pressed.place),
      );
      viewport.addEventListener("scroll", () => {
        // Two plans are panned together, by the one that is pointed at or has the focus.
        if (viewport.matches(":hover, :focus"))
          for (const other of this.pictures)
            other.viewport.scrollTo(viewport.scrollLeft, viewport.scrollTop);
        this.fit();
      });
      new ResizeObserver(() => this.fit()).observe(picture.part("window"));
    }
  }

  colorBy(choice) {
    const [attribute, colors] = this.replay.colorings[choice] ?? [null, []];
    this.choices.coloring = { attribute, colors: new Map(colors) };
    showLegend(this.replay, this.choices.coloring);
    this.fit();
  }

  /** About the middle of what is showing. */
  zoom({ target }, factor) {
    if (target.getAttribute("aria-disabled") === "true") return;
    const middles = this.pictures.map(({ middle }) => middle);
    this.choices.zoom *= factor;
    this.fit();
    this.pictures.forEach((picture, n) => (picture.middle = middles[n]));
    this.show();
  }

  present(isPresenting) {
    Object.assign(this.choices, { isPresenting, zoom: 1 });
    document.body.classList.toggle("presenting", isPresenting);
    setText(byId("presenting"), isPresenting ? "Close" : "Present");
    // A phone, or a frame that may not fill the screen, presents in the room that it has.
    if (isPresenting && document.fullscreenEnabled) document.documentElement.requestFullscreen();
    else if (document.fullscreenElement) document.exitFullscreen();
    this.fit();
  }

  follow(entity) {
    const field = byId("follow");
    if ((field.valueAsNumber || 0) !== entity) field.value = entity || "";
    this.choices.followed = entity;
    this.show();
  }

  /** Mark an element in the picture and among the panels, or none for -1. */
  choose(place) {
    for (const panel of document.querySelectorAll(".panel"))
      panel.classList.toggle("chosen", Number(panel.dataset.panel) === place);
    this.choices.chosen = this.replays.length > 1 ? -1 : place;
    this.fit();
  }

  letGo() {
    this.follow(0);
    this.choose(-1);
    if (this.choices.isPresenting) this.present(false);
  }

  goTo({ place, worst }) {
    this.player.stop();
    this.player.seek(worst);
    if (place >= 0) this.picture.middle = this.picture.scene.spots[place].rect.centre;
    this.choose(place);
    byId("stage").scrollIntoView({ block: "nearest" });
  }

  fit() {
    this.timeline.fit();
    for (const picture of this.pictures) picture.fit();
    byId("zoom-out").setAttribute(
      "aria-disabled",
      this.pictures.every((p) => p.scale <= p.least),
    );
    byId("zoom-in").setAttribute("aria-disabled", this.picture.scale > 3);
    this.show();
  }

  /** `seconds` is how long it played since the last frame, and 0 after a jump. */
  show(seconds = 0) {
    const { cursors, time } = this.player;
    this.pictures.forEach((picture, n) => picture.show(time, cursors[n], seconds));
    this.controls.show();
    this.timeline.show(time);
    if (seconds && (this.sinceText += seconds) < TEXT_INTERVAL) return;
    this.sinceText = 0;
    for (const picture of this.pictures) picture.showScore(time);
    for (const part of this.parts) part.show(time, cursors[0]);
  }
}

async function openPage() {
  const replays = await unpack(byId("data").textContent);
  [byId("notice").hidden, byId("app").hidden] = [true, false];
  window.page = new Page(replays);
}

openPage().catch((error) => {
  byId("notice").hidden = false;
  setText(
    byId("notice"),
    `This replay could not be opened (${error}). Is the browser from before 2023?`,
  );
  throw error;
});
