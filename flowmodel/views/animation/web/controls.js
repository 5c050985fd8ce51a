// The buttons, the slider, the clock and the keys.
"use strict";

class Controls {
  constructor(player, words, follow) {
    Object.assign(this, { player, words, follow });
    const { start, end } = player.replay;
    for (const name of ["reset", "back", "step", "run", "pause"]) {
      byId(name).addEventListener("click", () => player[name]());
    }

    this.slider = filled(byId("slider"), { min: start, max: end }, []);
    this.slider.addEventListener("input", () => {
      // A slider keeps fewer digits than a time has, so its own end may fall just short.
      const time = this.slider.valueAsNumber;
      player.seek(end - time < 1e-12 * end ? end : time);
    });

    this.speeds = byId("speed");
    this.speeds.append(
      ...player.speeds.map((speed) => html("option", {}, `${words.duration(speed)} per second`)),
    );
    this.speeds.selectedIndex = countWhile(player.speeds, (speed) => speed < 0.99 * player.speed);
    this.speeds.addEventListener("change", () => this.changeSpeed(0));

    // The clock keeps one width, so that the slider does not move under the pointer.
    byId("clock").style.minWidth = `${words.clock(end).length}ch`;
    document.addEventListener("keydown", (event) => this.onKey(event));
    document.addEventListener("pointerdown", () => (this.isTabbing = false));
  }

  changeSpeed(change) {
    const { speeds } = this.player;
    this.speeds.selectedIndex = Math.min(
      Math.max(this.speeds.selectedIndex + change, 0),
      speeds.length - 1,
    );
    this.player.speed = speeds[this.speeds.selectedIndex];
  }

  onKey(event) {
    const { player } = this;
    const { key, target } = event;
    const actions = {
      " ": () => (player.isRunning ? player.pause() : player.run()),
      ArrowRight: () => player.step(),
      ArrowLeft: () => player.back(),
      r: () => player.reset(),
      R: () => player.reset(),
      Home: () => player.reset(),
      End: () => player.moveToStep(Infinity),
      "+": () => this.changeSpeed(1),
      "=": () => this.changeSpeed(1),
      "-": () => this.changeSpeed(-1),
      Escape: () => this.follow(0),
    };
    const isTyping = target.matches("select, input[type=number]") && key !== "Escape";
    // Space presses a button that was reached with Tab, but not one that was last clicked.
    const isPressing = key === " " && target.matches("button") && this.isTabbing;
    if (key === "Tab") this.isTabbing = true;
    if (!actions[key] || isTyping || isPressing || event.ctrlKey || event.metaKey || event.altKey)
      return;
    event.preventDefault();
    actions[key]();
  }

  show() {
    const { time, isRunning, isAtStart, isAtEnd } = this.player;
    setText(byId("clock"), this.words.clock(time));
    this.slider.value = time;
    this.slider.setAttribute("aria-valuetext", this.words.clock(time));
    const isOff = {
      reset: isAtStart,
      back: isAtStart,
      step: isAtEnd,
      run: isRunning,
      pause: !isRunning,
    };
    for (const [name, off] of Object.entries(isOff)) byId(name).setAttribute("aria-disabled", off);
  }
}
