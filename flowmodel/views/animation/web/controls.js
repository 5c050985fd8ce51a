// The buttons, the speed, the clock and the keys.
"use strict";

class Controls {
  /** `keys` are those that other parts of the page answer to. */
  constructor(player, words, keys) {
    Object.assign(this, { player, words, clock: byId("clock"), speeds: byId("speed") });
    for (const name of ["reset", "back", "step", "toggle"])
      byId(name).addEventListener("click", () => player[name]());

    this.speeds.append(
      ...player.speeds.map((speed) => html("option", {}, `${words.duration(speed)} per second`)),
    );
    this.speeds.selectedIndex = countWhile(player.speeds, (speed) => speed < 0.99 * player.speed);
    this.speeds.addEventListener("change", () => this.changeSpeed(0));

    this.clock.style.width = `${words.clock(player.replay.end).length + 2}ch`;
    this.clock.addEventListener("focus", () => {
      player.pause();
      this.clock.select();
    });
    this.clock.addEventListener("input", () => (this.isTyping = true));
    this.clock.addEventListener("blur", () => this.stopTyping());

    this.keys = {
      " ": () => player.toggle(),
      ArrowRight: () => player.step(),
      ArrowLeft: () => player.back(),
      r: () => player.reset(),
      R: () => player.reset(),
      Home: () => player.reset(),
      End: () => player.moveToStep(Infinity),
      "+": () => this.changeSpeed(1),
      "=": () => this.changeSpeed(1),
      "-": () => this.changeSpeed(-1),
      t: () => this.clock.focus(),
      ...keys,
    };
    document.addEventListener("keydown", (event) => this.onKey(event));
    document.addEventListener("pointerdown", () => (this.isTabbing = false));
  }

  changeSpeed(change) {
    const { speeds } = this.player;
    const choice = Math.min(Math.max(this.speeds.selectedIndex + change, 0), speeds.length - 1);
    this.speeds.selectedIndex = choice;
    this.player.speed = speeds[choice];
  }

  goToTyped() {
    const { clock, player, words } = this;
    const { start, end } = player.replay;
    const time = this.isTyping ? words.parse(clock.value, player.time) : player.time;
    if (time >= start && time <= end) {
      this.stopTyping();
      player.seek(time);
      clock.select();
    } else {
      clock.setCustomValidity(`Type a time from ${words.clock(start)} to ${words.clock(end)}.`);
      clock.reportValidity();
    }
  }

  stopTyping() {
    this.isTyping = false;
    this.clock.setCustomValidity("");
    this.show();
  }

  /** Whether a key belongs to the control that has the focus. */
  isTakenBy(target, key) {
    if (key === "Escape") return false;
    if (key === " ") {
      // Space works a control that was reached with Tab, but not one that was last clicked.
      return target === this.clock
        ? this.isTyping
        : this.isTabbing && target.matches("button, select");
    }
    const moves = key.length > 1 && this.isTabbing && target.matches("select, .scrolls");
    return moves || target.matches("#clock, #follow");
  }

  onKey(event) {
    const { key, target } = event;
    if (key === "Tab") this.isTabbing = true;
    if (target === this.clock && key === "Enter") return this.goToTyped();
    if (target === this.clock && key === "Escape") return this.clock.blur();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!Object.hasOwn(this.keys, key) || this.isTakenBy(target, key)) return;
    event.preventDefault();
    // Some browsers open a list or press a button on the key's release, whatever is prevented.
    if (key === " " && target.matches("select, button, #clock")) target.blur();
    this.keys[key]();
  }

  show() {
    const { time, isRunning, isAtStart, isAtEnd } = this.player;
    const text = this.words.clock(time);
    if (!this.isTyping && this.clock.value !== text) this.clock.value = text;
    setText(byId("toggle"), isRunning ? "Pause" : "Play");
    byId("toggle").classList.toggle("running", isRunning);
    for (const [name, off] of Object.entries({ reset: isAtStart, back: isAtStart, step: isAtEnd }))
      byId(name).setAttribute("aria-disabled", off);
  }
}
