// Line charts by round, drawn at the size of their <svg> so that text stays sharp.

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  parent.append(element);
}

// Whole, round numbers that cover low to high in about `count` steps.
function ticks(low, high, count) {
  const rough = Math.max((high - low) / count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

// `values` and the optional `chance` hold one number for each of `rounds`.
export function drawChart(svg, { rounds, values, chance = [], atLeast, unit = "" }) {
  const { width, height } = svg.getBoundingClientRect();
  const em = parseFloat(getComputedStyle(svg).fontSize);
  const [left, right, top, bottom] = [3.6 * em, width - 1.8 * em, 0.8 * em, height - 1.9 * em];
  const levels = ticks(Math.min(0, ...values), Math.max(atLeast, ...values, ...chance), height > 9 * em ? 5 : 2);
  const marks = ticks(0, Math.max(10, rounds.at(-1) ?? 0), width > 30 * em ? 6 : 3);
  const x = (round) => left + ((right - left) * round) / marks.at(-1);
  const y = (value) => bottom - ((bottom - top) * (value - levels[0])) / (levels.at(-1) - levels[0]);
  const points = (series) => series.map((value, index) => `${x(rounds[index])},${y(value)}`).join(" ");

  svg.replaceChildren();
  for (const level of levels) {
    add(svg, "line", { class: "grid", x1: left, x2: right, y1: y(level), y2: y(level) });
    add(svg, "text", { x: left - em / 2, y: y(level) + em / 3, "text-anchor": "end" }, level.toLocaleString("en") + unit);
  }
  for (const mark of marks) {
    const label = mark ? mark.toLocaleString("en") : "round";
    add(svg, "text", { x: x(mark), y: height - em / 4, "text-anchor": "middle" }, label);
  }
  if (!rounds.length) return;
  add(svg, "polyline", { points: points(values) });
  add(svg, "circle", { cx: x(rounds.at(-1)), cy: y(values.at(-1)), r: em / 3 });
  if (!chance.length) return;
  add(svg, "polyline", { class: "chance", points: `${points(chance)} ${right},${y(chance.at(-1))}` });
  add(svg, "text", { x: right, y: y(chance.at(-1)) - em / 3, "text-anchor": "end" }, "chance");
}
