// Shows what the server reports. The rules and the scoring are all on its side.
import { drawChart } from "./chart.js";

export const byId = (id) => document.getElementById(id);
export const holes = [...document.querySelectorAll(".hole")];

const MAX_POINTS = 600;
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;
const PROMPTS = {
  mole: "Pop up: pick a hole, or press 1 to 9.",
  hammer: "Strike: pick a hole, or press 1 to 9.",
  watch: "Two machines are about to play.",
};

let curve = [];
let waitingSince = 0;

export function say(text, isError = false) {
  byId("status").textContent = text;
  byId("status").classList.toggle("error", isError);
}

export function showSetup(mode) {
  for (const side of ["hammer", "mole"]) {
    byId(`${side}-side`).hidden = mode === side;
    byId(`${side}-about`).textContent = byId(side).selectedOptions[0].dataset.about;
  }
  byId("transport").hidden = mode !== "watch";
  byId("status").ariaLive = mode === "watch" ? "off" : "polite";
  for (const hole of holes) hole.disabled = mode === "watch";
}

// Clears the page. `awaited` names the machines that are being made ready, if any are.
export function showNoGame(awaited = []) {
  waitingSince = performance.now();
  say(awaited.length ? `Getting ${awaited.join(" and ")} ready…` : "");
  byId("compiling").hidden = true;
  setReady(false);
  showBoard(null, false);
  showScores({ rounds: 0 });
  curve = [];
  drawCharts();
}

export function showCompiling() {
  byId("compiling").hidden = false;
  byId("waited").textContent = `${Math.round((performance.now() - waitingSince) / 1000)} s`;
}

// Adds the `state` to the game's curve, too.
export function show(game, state, animate) {
  const { rounds, last } = state;
  say(last ? `Round ${whole(rounds)}. ${describe(last, game.mode)}` : PROMPTS[game.mode]);
  byId("compiling").hidden = true;
  setReady(true);
  showBoard(last, animate && !calm.matches);
  showScores(state);
  curve = game.curve = extended(game.curve, state);
  drawCharts();
}

// A button that is really disabled would lose the focus.
function setReady(ready) {
  for (const button of [...holes, byId("step")]) button.ariaDisabled = String(!ready);
}

function showScores({ rounds, hits, hit_rate, chance, luck, regret, best_hole, best_hole_moles }) {
  byId("hit-rate").textContent = rounds ? percent(hit_rate, 1) : "–";
  byId("regret").textContent = rounds ? whole(regret) : "–";
  byId("totals").hidden = hits === undefined;
  byId("tally").textContent = hits === undefined ? "" : `${counted(hits, "hit")} in ${counted(rounds, "round")}.`;
  byId("chance").textContent = percent(chance ?? 0, 1);
  byId("luck").textContent = rounds ? `, and luck gives ${luck.map((rate) => percent(rate, rounds < 1000 ? 0 : 1)).join(" to ")}` : "";
  byId("best-hole").textContent = rounds
    ? `The best single hole, ${best_hole + 1}, had ${counted(best_hole_moles, "mole")}.`
    : "Moles in the best single hole, minus hits.";
}

function describe({ strike, moles, hit }, mode) {
  if (mode === "mole") return hit ? "You were hit!" : `Safe: it struck hole ${strike + 1}.`;
  if (hit) return mode === "hammer" ? "You hit it!" : `Hit in hole ${strike + 1}!`;
  if (!moles.length) return "Miss: no mole was up.";
  return `Miss: it was in hole ${moles[0] + 1}.`;
}

function showBoard(last, animate) {
  holes.forEach((hole, index) => {
    const struck = hole.classList.toggle("struck", last?.strike === index);
    const occupied = hole.classList.toggle("occupied", Boolean(last?.moles.includes(index)));
    hole.querySelector(".verdict").textContent = struck ? (last.hit ? "HIT" : "miss") : "";
    if (animate && struck) hole.querySelector(".hammer").animate({ rotate: ["55deg", "0deg"] }, 130);
    if (animate && occupied) hole.querySelector(".mole").animate([{ translate: "0 100%", offset: 0 }], 110);
  });
  for (const side of ["hammer", "mole"]) {
    const probabilities = last?.probabilities[side];
    byId(`${side}-legend`).hidden = !probabilities;
    holes.forEach((hole, index) => {
      const odds = hole.querySelector(`.${side}-odds`);
      odds.hidden = !probabilities;
      if (!probabilities) return;
      odds.querySelector(".bar").style.width = percent(probabilities[index], 1);
      odds.querySelector(".percent").textContent = percent(probabilities[index], 0);
    });
  }
}

// Keeps the newest point, and thins the older ones evenly as the game grows.
function extended(points, { rounds, hit_rate, chance, luck, regret }) {
  if (rounds === (points.at(-1)?.rounds ?? 0)) return points;
  if (points.length > 1 && points.at(-1).rounds - points.at(-2).rounds < rounds / MAX_POINTS) points.pop();
  const older = points.length < MAX_POINTS ? points : points.filter((_, index) => index % 2 === 0);
  return [...older, { rounds, hit_rate, chance, regret, low: luck[0], high: luck[1] }];
}

function drawCharts() {
  const column = (name, scale = 1) => curve.map((point) => scale * point[name]);
  const rounds = column("rounds"), [values, chance, low, high] = ["hit_rate", "chance", "low", "high"].map((name) => column(name, 100));
  drawChart(byId("hit-chart"), { rounds, values, luck: { chance, low, high }, atLeast: Math.max(20, high.at(-1) ?? 0), unit: "%" });
  drawChart(byId("regret-chart"), { rounds, values: column("regret"), atLeast: 4 });
}

const resizing = new ResizeObserver(drawCharts);
for (const chart of ["hit-chart", "regret-chart"]) resizing.observe(byId(chart));
