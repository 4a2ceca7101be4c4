// Unpacks the recording, keeps the clock and answers the controls.

const TURNS_PER_SECOND = 30;
const LONG_STEP = 25;
const WIDE_FIELD = 25; // In tanks. A wider field opens close up, or its tanks would be hard to see.
const CALM = matchMedia("(prefers-reduced-motion: reduce)").matches;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const json = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const expand = (value) => {
    if (value?.steps) {
      let sum = 0;
      return value.steps.map((step) => (sum += step) / value.scale);
    }
    if (value && typeof value === "object") for (const key of Object.keys(value)) value[key] = expand(value[key]);
    return value;
  };
  return expand(json);
}

const resultOf = (round) => (round.winner === null ? "nobody survives" : `${round.sides[round.winner].name} wins`);

class Viewer {
  constructor(root, recording) {
    Object.assign(this, { root, recording, playing: false });
    this.controls = Object.fromEntries([...root.querySelectorAll(".stage [name]")].map((control) => [control.name, control]));
    this.chart = this.find(".energy svg");
    this.truth = new Field(this.find(".truth canvas"), recording);
    this.belief = new Field(this.find(".belief canvas"), recording);
    root.style.setProperty("--aspect", aspectOf(recording));
    for (const round of recording.rounds) {
      round.last = round.tanks[0].x.length - 1;
      round.topEnergy = Math.max(...round.tanks.map((tank) => tank.energy.reduce((most, energy) => Math.max(most, energy))));
      // The scoreboard gives such a tank one line, so the field must call it by that line's name.
      for (const tank of round.tanks) if (isMelee(round) && tanksOf(round, tank.side).length === 1) tank.name = round.sides[tank.side].name;
      this.controls.round.add(new Option(`${round.title}: ${resultOf(round)}`));
    }
    this.controls.zoom.checked = !CALM && Math.max(recording.width, recording.height) > WIDE_FIELD * recording.tank_size;
    this.listen();
    this.openRound();
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  listen() {
    const { controls, chart, root } = this;
    controls.play.onclick = this.truth.canvas.onclick = this.belief.canvas.onclick = () => this.play(!this.playing);
    controls.back.onclick = () => this.step(-1);
    controls.forward.onclick = () => this.step(1);
    controls.turn.oninput = () => this.seek(controls.turn.valueAsNumber);
    controls.round.onchange = () => this.openRound();
    controls.beliefs.onchange = controls.zoom.onchange = controls.observer.onchange = () => this.arrange();
    chart.onpointerdown = chart.onpointermove = (event) => {
      const { left, width } = chart.getBoundingClientRect();
      if (event.buttons === 1) this.seek(Math.round(((event.clientX - left) / width) * this.round.last));
    };
    (root.matches(".alone") ? document : root).addEventListener("keydown", (event) => this.press(event));
    // A control that was clicked must not keep the keys, or the next one would work it again.
    const returnKeys = () => this.byPointer && root.focus({ preventScroll: true });
    root.addEventListener("pointerdown", () => (this.byPointer = true));
    root.addEventListener("change", returnKeys);
    root.addEventListener("click", ({ target }) => target.closest("select") || returnKeys());
    new ResizeObserver(() => this.draw()).observe(this.truth.canvas);
  }

  press(event) {
    const { controls } = this, { key, target } = event, steps = event.shiftKey ? LONG_STEP : 1;
    // Many layouts type brackets with AltGr or Option, so Alt alone is no reason to ignore a key.
    const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && key.length > 1);
    // A menu keeps ↑, ↓ and Enter, and a button or switch reached with Tab keeps Space.
    const isTheControls = key === " " && target.matches("button, [role=switch]");
    this.byPointer = false;
    const pick = (select, change) => {
      if (!select.options[select.selectedIndex + change]) return;
      select.selectedIndex += change;
      select.dispatchEvent(new Event("change"));
    };
    const action = {
      " ": () => this.play(!this.playing),
      p: () => this.play(!this.playing),
      arrowleft: () => this.step(-steps),
      arrowright: () => this.step(steps),
      home: () => this.seek(0),
      end: () => this.seek(this.round.last),
      "-": () => pick(controls.speed, -1),
      "+": () => pick(controls.speed, 1),
      "=": () => pick(controls.speed, 1),
      "[": () => pick(controls.round, -1),
      "]": () => pick(controls.round, 1),
      b: () => controls.beliefs.click(),
      c: () => controls.zoom.click(),
    }[key.toLowerCase()];
    if (!action || isShortcut || isTheControls) return;
    event.preventDefault();
    action();
  }

  openRound() {
    const { controls } = this, colours = this.recording.colours.sides;
    const round = (this.round = this.recording.rounds[controls.round.selectedIndex]);
    const observer = controls.observer.selectedIndex;
    controls.observer.replaceChildren(...round.beliefs.map((belief) => new Option(round.tanks[belief.tank].name)));
    controls.observer.selectedIndex = round.beliefs[observer] ? observer : 0;
    controls.beliefs.disabled = !round.beliefs.length;
    controls.beliefs.parentElement.title = round.beliefs.length ? "" : "No learner plays in this round.";
    controls.turn.max = round.last;
    this.root.classList.toggle("melee", isMelee(round));
    this.panels = [buildScoreboard(this.root, round, colours), buildEnergyChart(this.chart, round, colours)];
    this.time = 0;
    this.arrange();
    this.play(this.playing);
  }

  arrange() {
    this.believing = this.controls.beliefs.checked && !this.controls.beliefs.disabled;
    this.root.classList.toggle("believing", this.believing);
    for (const part of [".belief", ".belief-key", ".truth figcaption"]) this.find(part).hidden = !this.believing;
    this.draw();
  }

  step(turns) {
    this.seek(Math.floor(this.time) + turns);
  }

  seek(turn) {
    this.time = clamp(turn, 0, this.round.last);
    this.play(false);
  }

  play(playing) {
    cancelAnimationFrame(this.frame);
    this.playing = playing;
    this.time = playing && this.time === this.round.last ? 0 : Math.floor(this.time);
    this.controls.play.textContent = playing ? "Pause" : "Play";
    this.draw();
    if (playing) this.frame = requestAnimationFrame((now) => this.tick(now, now));
  }

  tick(before, now) {
    const seconds = Math.min((now - before) / 1000, 0.25); // A hidden tab takes up where it left off.
    this.time += seconds * TURNS_PER_SECOND * this.controls.speed.value;
    if (this.time >= this.round.last) return this.seek(this.round.last);
    this.draw();
    this.frame = requestAnimationFrame((later) => this.tick(now, later));
  }

  draw() {
    const { round, time, controls } = this, turn = Math.floor(time);
    const belief = this.believing ? round.beliefs[controls.observer.selectedIndex] : null;
    const view = controls.zoom.checked ? closeUp(this.recording, round, time, belief) : wholeField(this.recording);
    this.truth.drawTruth(round, time, view);
    if (belief) this.belief.drawBelief(round, time, view, belief);
    for (const show of this.panels) show(turn);
    controls.turn.value = turn;
    this.find(".clock").textContent = `Turn ${whole(turn)} of ${whole(round.turns)}`;
    const ending = round.last < round.turns ? `The recording stops here. On turn ${whole(round.turns)}, ${resultOf(round)}.` : resultOf(round);
    const outcome = this.find(".outcome"), words = turn === round.last ? ending : "";
    if (outcome.textContent !== words) outcome.textContent = words; // A screen reader says each change.
  }
}

async function startViewer(root) {
  const viewer = new Viewer(root, await unpack(root.dataset.recording));
  root.removeAttribute("aria-busy");
  viewer.play(root.matches(".alone") && !CALM);
}
