// Line charts by round, drawn at the size of their <svg> so that text stays sharp.

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  set(element, attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

// Whole, round numbers that cover low to high in about `count` steps. A hair above one needs no further step.
function ticks(low, high, count) {
  const rough = Math.max((high - low) / count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step - 0.01) - first + 1 }, (_, index) => (first + index) * step);
}

// `values`, and each series of the optional `luck`, hold one number for each of `rounds`.
export function drawChart(svg, { rounds, values, luck, atLeast, unit = "" }) {
  const { width, height } = svg.getBoundingClientRect();
  const em = parseFloat(getComputedStyle(svg).fontSize);
  const levels = ticks(Math.min(0, ...values), Math.max(atLeast, ...values), height > 11 * em ? 5 : 2);
  const marks = ticks(0, Math.max(10, rounds.at(-1) ?? 0), width > 36 * em ? 6 : width > 22 * em ? 3 : 2);

  // The labels come first, because the margins are as wide as they are.
  svg.replaceChildren();
  const levelLabels = levels.map((level) => add(svg, "text", { "text-anchor": "end" }, level.toLocaleString("en") + unit));
  const markLabels = marks.map((mark) => add(svg, "text", { "text-anchor": "middle" }, mark ? mark.toLocaleString("en") : "round"));
  const widest = (labels) => Math.max(...labels.map((label) => label.getComputedTextLength()));
  const left = Math.max(widest(levelLabels), 2.8 * em) + 0.7 * em, right = width - widest(markLabels) / 2 - 0.2 * em;
  const [top, bottom] = [0.8 * em, height - 1.9 * em];
  const x = (round) => left + ((right - left) * round) / marks.at(-1);
  const y = (value) => Math.max(top, bottom - ((bottom - top) * (value - levels[0])) / (levels.at(-1) - levels[0]));
  const points = (series) => series.map((value, index) => `${x(rounds[index])},${y(value)}`);
  levels.forEach((level, index) => {
    set(levelLabels[index], { x: left - em / 2, y: y(level) + em / 3 });
    add(svg, "line", { class: "grid", x1: left, x2: right, y1: y(level), y2: y(level) });
  });
  marks.forEach((mark, index) => set(markLabels[index], { x: x(mark), y: height - em / 4 }));

  if (!rounds.length) return;
  if (luck) {
    add(svg, "polygon", { class: "luck", points: [...points(luck.high), ...points(luck.low).reverse()].join(" ") });
    add(svg, "polyline", { class: "chance", points: [...points(luck.chance), `${right},${y(luck.chance.at(-1))}`].join(" ") });
    // Above the line of chance, and above the hit rate too if that runs close by.
    const level = y(luck.chance.at(-1)), beside = values.filter((_, index) => x(rounds[index]) > right - 4 * em).map(y);
    const floor = Math.min(level, ...beside.filter((place) => place > level - 1.5 * em));
    add(svg, "text", { x: right, y: floor - em / 2, "text-anchor": "end" }, "chance");
  }
  add(svg, "polyline", { points: points(values).join(" ") });
  add(svg, "circle", { cx: x(rounds.at(-1)), cy: y(values.at(-1)), r: em / 3 });
}
