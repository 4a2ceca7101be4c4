// Draws the field at a moment, which may lie between two recorded turns.

const BURST_TURNS = 14;
const TRAIL_TURNS = 40;
const STALE_TURNS = 10; // An older sighting is labelled with its age.
const GRID = 100;
const DANGER_DEPTH = 4; // Behind a wave, in the field's units, for each level of danger.

const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(value, highest));
const radians = (degrees) => (degrees * Math.PI) / 180;
const turned = (from, to) => ((((to - from) % 360) + 540) % 360) - 180;
const mix = ([first, last], share) => first + (last - first) * share;
const shareOf = ([first, last], time) => (last > first ? (time - first) / (last - first) : 0);

function poseAt(tank, time) {
  const turn = Math.floor(time), next = Math.ceil(time), share = time - turn;
  const angle = (series) => series[turn] + turned(series[turn], series[next]) * share;
  return {
    x: mix([tank.x[turn], tank.x[next]], share),
    y: mix([tank.y[turn], tank.y[next]], share),
    heading: angle(tank.heading),
    gun: angle(tank.gun_heading),
    radar: angle(tank.radar_heading),
    sweep: turned(tank.radar_heading[Math.max(next - 1, 0)], tank.radar_heading[next]),
    energy: tank.energy[turn],
  };
}

class Field {
  constructor(canvas, recording) {
    Object.assign(this, { canvas, recording, colours: recording.colours, pen: canvas.getContext("2d") });
  }

  drawTruth(round, time, view) {
    this.begin(round, time, view);
    const living = round.tanks.filter((tank) => tank.alive[this.turn]);
    for (const tank of round.tanks) if (!tank.alive[this.turn]) this.wreck(tank);
    for (const tank of living) this.trail(tank);
    for (const tank of living) this.beam(poseAt(tank, time), this.colourOf(tank));
    this.labels(living.map((tank) => ({ tank, pose: poseAt(tank, time), words: tank.name })));
    for (const bullet of round.bullets) this.bullet(bullet);
    for (const tank of living) this.tank(poseAt(tank, time), this.colourOf(tank));
    for (const bullet of round.bullets) this.impact(bullet);
  }

  drawBelief(round, time, view, belief) {
    this.begin(round, time, view);
    const own = round.tanks[belief.tank], { turn } = this;
    if (!own.alive[turn]) {
      this.wreck(own);
      this.text(`${own.name} is destroyed`, this.width / 2, this.height / 2, 1.5);
      return;
    }
    this.beam(poseAt(own, time), this.colourOf(own));
    for (const wave of belief.waves) this.wave(wave);
    for (const route of belief.routes) this.route(route, own);
    const pictured = belief.contacts.flatMap((contact) => this.contact(contact));
    this.labels([{ tank: own, pose: poseAt(own, time), words: own.name }, ...pictured]);
    for (const { tank, pose } of pictured) this.hull(pose, this.colourOf(tank));
    this.tank(poseAt(own, time), this.colourOf(own));
  }

  // From here on, lengths are CSS pixels.
  begin(round, time, view) {
    const { canvas, pen, recording } = this;
    Object.assign(this, { round, time, view, turn: Math.floor(time), width: canvas.clientWidth, height: canvas.clientHeight });
    const pixels = [this.width, this.height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    this.scale = this.width / view.width;
    this.size = Math.max(recording.tank_size * this.scale, 13); // Larger than life only where it would be a speck.
    this.fontSize = Math.max(12, Math.max(this.width, this.height) / 44);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.lineCap = pen.lineJoin = "round";
    const walls = [...this.point(0, recording.height), recording.width * this.scale, recording.height * this.scale];
    const [left, top, across, down] = walls;
    pen.clearRect(0, 0, this.width + 1, this.height + 1);
    pen.fillStyle = this.colours.ground;
    pen.fillRect(...walls);
    pen.fillStyle = this.colours.lines;
    for (let x = GRID; x < recording.width; x += GRID) pen.fillRect(this.point(x, 0)[0], top, 1.5, down);
    for (let y = GRID; y < recording.height; y += GRID) pen.fillRect(left, this.point(0, y)[1], across, 1.5);
    this.paint({ stroke: this.colours.ink, width: Math.min(this.fontSize / 2, this.scale * 25), alpha: 0.7 }, () => pen.rect(...walls));
  }

  colourOf(tank) {
    return this.colours.sides[tank.side];
  }

  point(x, y) {
    return [(x - this.view.x) * this.scale, this.height - (y - this.view.y) * this.scale];
  }

  // Paints the path that `trace` makes.
  paint({ fill, stroke, width = 1, alpha = 1, dashes = [] }, trace) {
    const { pen } = this;
    pen.save();
    Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width, globalAlpha: pen.globalAlpha * alpha });
    pen.setLineDash(dashes);
    pen.beginPath();
    trace(pen);
    if (fill) pen.fill();
    if (stroke) pen.stroke();
    pen.restore();
  }

  line(style, points) {
    this.paint(style, (pen) => points.forEach((point) => pen.lineTo(...point)));
  }

  disc(style, [x, y], radius) {
    this.paint(style, (pen) => pen.arc(x, y, radius, 0, 2 * Math.PI));
  }

  text(words, x, y, size = 1) {
    const { pen } = this;
    pen.save();
    pen.font = `700 ${this.fontSize * size}px system-ui, sans-serif`;
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineWidth: 3, strokeStyle: this.colours.ground, fillStyle: this.colours.ink });
    const room = this.width - 4, half = Math.min(pen.measureText(words).width, room) / 2 + 2, inside = clamp(x, half, this.width - half);
    pen.strokeText(words, inside, y, room);
    pen.fillText(words, inside, y, room);
    pen.restore();
  }

  // Runs `draw` with the tank at the origin, facing up, and one unit wide.
  facing({ x, y }, heading, draw) {
    const { pen } = this;
    pen.save();
    pen.translate(...this.point(x, y));
    pen.rotate(radians(heading));
    pen.scale(this.size, this.size);
    draw((style, ...box) => this.paint(style, () => pen.roundRect(...box, 0.08)));
    pen.restore();
  }

  hull(pose, colour) {
    this.facing(pose, pose.heading, (box) => {
      for (const left of [-0.5, 0.26]) box({ fill: this.colours.ink }, left, -0.5, 0.24, 1);
      box({ fill: colour }, -0.35, -0.43, 0.7, 0.86);
      box({ fill: "#fff", alpha: 0.7 }, -0.2, -0.4, 0.4, 0.09);
    });
  }

  tank(pose, colour) {
    const { ink } = this.colours;
    this.hull(pose, colour);
    this.facing(pose, pose.gun, (box) => {
      box({ fill: ink, stroke: "#fff", width: 0.04 }, -0.085, -0.9, 0.17, 0.9);
      this.disc({ fill: colour, stroke: ink, width: 0.06 }, [0, 0], 0.26);
    });
    this.facing(pose, pose.radar, () => {
      this.paint({ stroke: "#fff", width: 0.09 }, (pen) => pen.arc(0, -0.16, 0.22, 0.15 * Math.PI, 0.85 * Math.PI));
    });
  }

  // The angle that the radar swept in this turn. It fades, or a spinning radar would flash.
  beam(pose, colour) {
    const [x, y] = this.point(pose.x, pose.y), reach = this.size * 6;
    const fade = this.pen.createRadialGradient(x, y, 0, x, y, reach);
    fade.addColorStop(0, `${colour}55`);
    fade.addColorStop(1, `${colour}00`);
    const middle = radians(pose.radar - pose.sweep / 2 - 90), half = radians(Math.max(Math.abs(pose.sweep), 3) / 2);
    this.paint({ fill: fade }, (pen) => {
      pen.moveTo(x, y);
      pen.arc(x, y, reach, middle - half, middle + half);
    });
  }

  trail(tank) {
    const points = [];
    for (let turn = this.turn; turn >= Math.max(0, this.turn - TRAIL_TURNS); turn -= 2) points.push(this.point(tank.x[turn], tank.y[turn]));
    this.line({ stroke: this.colourOf(tank), width: this.size / 7, alpha: 0.25 }, points);
  }

  // A name over an energy bar, on whichever side of its tank it hides the least.
  labels(items) {
    const { size, fontSize } = this, tall = fontSize * 1.6, gap = size * 0.8;
    const taken = items.map(({ pose }) => [...this.point(pose.x, pose.y), size * 1.1, size * 1.1]);
    const shared = (one, other, axis) => Math.max(0, (one[axis + 2] + other[axis + 2]) / 2 - Math.abs(one[axis] - other[axis]));
    const hidden = (box) => taken.reduce((area, other) => area + shared(box, other, 0) * shared(box, other, 1), 0);
    for (const { tank, pose, words } of items) {
      const [x, y] = this.point(pose.x, pose.y), wide = words.length * fontSize * 0.6;
      if (x < 0 || x > this.width || y < 0 || y > this.height) continue;
      const places = [[0, -1], [0, 1], [1, 0], [-1, 0]].map(([right, down]) => [
        clamp(x + right * (gap + wide / 2), wide / 2, this.width - wide / 2),
        clamp(y + down * (gap + tall / 2), tall * 0.6, this.height - tall * 0.7),
        wide,
        tall,
      ]);
      const best = places.reduce((chosen, place) => (hidden(place) < hidden(chosen) ? place : chosen));
      taken.push(best);
      const length = fontSize * 3, left = best[0] - length / 2, level = best[1] + fontSize * 0.6, width = fontSize / 4;
      this.line({ stroke: this.colours.ink, alpha: 0.18, width }, [[left, level], [left + length, level]]);
      this.line({ stroke: this.colourOf(tank), width }, [[left, level], [left + (length * pose.energy) / this.round.topEnergy, level]]);
      this.text(words, best[0], best[1] - fontSize * 0.2);
    }
  }

  bullet({ turns, x, y, power, owner }) {
    if (this.time <= turns[0] || this.time > turns[1]) return;
    const at = (time) => this.point(mix(x, shareOf(turns, time)), mix(y, shareOf(turns, time)));
    const colour = this.colourOf(this.round.tanks[owner]), radius = this.size * (0.08 + 0.035 * power);
    this.line({ stroke: colour, width: radius * 1.3, alpha: 0.35 }, [at(Math.max(turns[0], this.time - 3)), at(this.time)]);
    this.disc({ fill: colour, stroke: this.colours.ink }, at(this.time), radius);
  }

  impact({ turns: [, end], x, y, power, fate, victim }) {
    const age = (this.time - end) / BURST_TURNS, point = this.point(x[1], y[1]);
    if (!fate || age < 0 || age >= 1) return;
    if (fate !== "tank") {
      this.disc({ stroke: this.colours.ink, alpha: 0.5 * (1 - age) }, point, this.size * (0.15 + 0.3 * age));
      return;
    }
    this.burst(point, this.size * (0.35 + 0.1 * power), age);
    const { energy } = this.round.tanks[victim], loss = energy[end - 1] - energy[end];
    if (loss >= 0.5 && age < 0.6 && this.size > 2 * this.fontSize) this.text(`−${Math.round(loss)}`, ...point, 0.85);
  }

  burst([x, y], radius, age) {
    const corners = Array.from({ length: 17 }, (_, corner) => {
      const reach = radius * (corner % 2 ? 0.5 : 1) * (0.7 + 0.6 * age), angle = (corner * Math.PI) / 8;
      return [x + reach * Math.sin(angle), y + reach * Math.cos(angle)];
    });
    this.line({ fill: this.colours.flash, stroke: this.colours.ink, alpha: 1 - age * age }, corners);
  }

  wreck(tank) {
    const death = tank.alive.indexOf(0), pose = poseAt(tank, death), age = (this.time - death) / (2 * BURST_TURNS);
    this.pen.globalAlpha = 0.3;
    this.hull(pose, this.colourOf(tank));
    this.pen.globalAlpha = 1;
    this.facing(pose, pose.heading, () => {
      for (const x of [-0.4, 0.4]) this.line({ stroke: this.colours.ink, width: 0.12 }, [[x, -0.4], [-x, 0.4]]);
    });
    if (age < 1) this.burst(this.point(pose.x, pose.y), this.size * 1.4, age);
  }

  // Marks where a tank really is, and returns where it is pictured, if anywhere.
  contact(contact) {
    const { turn } = this, tank = this.round.tanks[contact.tank], colour = this.colourOf(tank), age = contact.age[turn];
    const real = poseAt(tank, this.time);
    if (tank.alive[turn]) {
      this.facing(real, real.heading, (box) => box({ stroke: colour, width: 0.06, dashes: [0.14, 0.16] }, -0.55, -0.55, 1.1, 1.1));
    }
    if (age < 0) return [];
    const pose = { x: contact.x[turn], y: contact.y[turn], heading: contact.heading[turn], energy: contact.energy[turn] };
    this.line({ stroke: colour, width: 1.5, dashes: [2, 4] }, [this.point(pose.x, pose.y), this.point(real.x, real.y)]);
    return [{ tank, pose, words: age > STALE_TURNS ? `${tank.name}, ${age} turns ago` : tank.name }];
  }

  wave({ turns, radius, x, y, heading, spread, shooter, dangers }) {
    if (this.time < turns[0] || this.turn > turns[1]) return;
    const front = mix(radius, shareOf(turns, this.time)), colour = this.colourOf(this.round.tanks[shooter]);
    const [start, end] = [heading - spread, heading + spread].map((angle) => radians(angle - 90));
    const arc = (pen, length, from, to) => pen.arc(...this.point(x, y), Math.max(length, 0) * this.scale, from, to, from > to);
    const levels = dangers.findLast(({ turn }) => turn <= this.turn)?.levels;
    this.paint({ stroke: colour, width: this.fontSize / (levels ? 12 : 4), alpha: 0.75 }, (pen) => arc(pen, front, start, end));
    if (!levels) return;
    const edge = (bin) => mix([start, end], bin / levels.length);
    this.paint({ fill: colour, alpha: 0.6 }, (pen) => {
      arc(pen, front, end, start);
      [...levels].forEach((level, bin) => arc(pen, front - DANGER_DEPTH * level, edge(bin), edge(bin + 1)));
    });
  }

  route({ turns, step, x, y }, tank) {
    if (this.turn < turns[0] || this.turn > turns[1]) return;
    const pose = poseAt(tank, this.time), passed = Math.floor((this.time - turns[0]) / step), colour = this.colourOf(tank);
    const points = [this.point(pose.x, pose.y), ...x.map((_, place) => this.point(x[place], y[place])).slice(passed + 1)];
    this.line({ stroke: colour, width: this.fontSize / 6 }, points);
    this.disc({ fill: colour }, points.at(-1), this.fontSize / 4);
  }
}
