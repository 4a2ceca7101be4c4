// The scoreboard and the energy chart. Each is built for one round, and gives back a function that shows a turn.

const DASHES = ["", "4 2.5", "1 2", "6 2 1 2", "2.5 2.5"]; // Teammates share a colour.
const whole = (number) => Math.round(number).toLocaleString("en");
const counted = (number, thing) => `${whole(number)} ${thing}${number === 1 ? "" : "s"}`;
const tanksOf = (round, side) => round.tanks.filter((tank) => tank.side === side);
const isMelee = (round) => round.sides.length > 2;

function dashesOf(round, tank, scale = 1) {
  const place = tanksOf(round, tank.side).indexOf(tank);
  return DASHES[place % DASHES.length].replace(/[\d.]+/g, (length) => length * scale);
}

function buildScoreboard(root, round, colours) {
  const copy = (name) => root.querySelector(`template.${name}`).content.firstElementChild.cloneNode(true);
  const sides = round.sides.map((side, number) => {
    const card = copy("side");
    card.style.setProperty("--colour", colours[number]);
    card.classList.toggle("single", tanksOf(round, number).length === 1);
    card.querySelector(".name").textContent = side.name;
    return card;
  });
  const rows = round.tanks.map((tank) => {
    const row = sides[tank.side].appendChild(copy("tank"));
    row.querySelector(".name").textContent = tank.name;
    row.querySelector("path").setAttribute("stroke-dasharray", dashesOf(round, tank));
    return row;
  });
  root.querySelector(".sides").replaceChildren(...sides);
  return (turn) => {
    round.sides.forEach((side, number) => {
      sides[number].querySelector(".points").textContent = counted(side.points[turn], "point");
    });
    round.tanks.forEach((tank, number) => {
      const row = rows[number], energy = tank.alive[turn] ? tank.energy[turn] : 0, shells = tank.shells?.[turn];
      row.classList.toggle("destroyed", !tank.alive[turn]);
      row.querySelector(".bar").style.width = `${(100 * energy) / round.topEnergy}%`;
      row.querySelector(".level").textContent = energy.toFixed(1);
      row.querySelector(".shells").textContent = tank.shells ? counted(shells, "shell") : "";
    });
  };
}

function ticksUpTo(top, most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(top / most, 1)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => top / size <= most);
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, place) => place * step);
}

function buildEnergyChart(chart, round, colours) {
  const add = (parent, name, attributes, text = "") => {
    const element = parent.appendChild(document.createElementNS(chart.namespaceURI, name));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.textContent = text;
    return element;
  };
  const across = (turn) => `${(100 * turn) / round.last}%`, down = (energy) => `${100 - (100 * energy) / round.topEnergy}%`;
  chart.replaceChildren();
  for (const energy of ticksUpTo(round.topEnergy, 4)) {
    add(chart, "line", { x2: "100%", y1: down(energy), y2: down(energy) });
    add(chart, "text", { y: down(energy), dx: "-0.5em", dy: "0.35em", "text-anchor": "end" }, energy);
  }
  for (const turn of ticksUpTo(round.last, 5)) {
    add(chart, "text", { x: across(turn), y: "100%", dy: "1.4em", "text-anchor": "middle" }, whole(turn));
  }
  const lines = add(chart, "svg", { viewBox: `0 ${-round.topEnergy} ${round.last} ${round.topEnergy}`, preserveAspectRatio: "none" });
  for (const tank of round.tanks) {
    const death = tank.alive.indexOf(0), energies = death < 0 ? tank.energy : [...tank.energy.slice(0, death), 0];
    const points = energies.map((energy, turn) => `${turn},${-energy}`).join(" ");
    add(lines, "polyline", { points, stroke: colours[tank.side], "stroke-dasharray": dashesOf(round, tank, 2) });
  }
  const cursor = add(chart, "line", { class: "cursor", y2: "100%" });
  return (turn) => ["x1", "x2"].forEach((end) => cursor.setAttribute(end, across(turn)));
}
