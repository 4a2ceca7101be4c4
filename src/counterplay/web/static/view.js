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
let spacing = 1;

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

export function show(state, mode, animate) {
  const { rounds, last } = state;
  say(last ? `Round ${whole(rounds)}. ${describe(last, mode)}` : PROMPTS[mode]);
  showBoard(last, animate && !calm.matches);
  byId("hit-rate").textContent = last ? percent(state.hit_rate, 1) : "–";
  byId("regret").textContent = last ? whole(state.regret) : "–";
  byId("chance").textContent = percent(state.chance, 1);
  byId("tally").textContent = `${counted(state.hits, "hit")} in ${counted(rounds, "round")}.`;
  byId("best-hole").textContent = last
    ? `The best single hole, ${state.best_hole + 1}, had ${counted(state.best_hole_moles, "mole")}.`
    : "Moles in the best single hole, minus hits.";
  extendCurve(state);
  drawCharts();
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
function extendCurve({ rounds, hit_rate, chance, regret }) {
  if (!rounds) {
    [curve, spacing] = [[], 1];
    return;
  }
  if (curve.length > 1 && curve.at(-1).rounds - curve.at(-2).rounds < spacing) curve.pop();
  if (curve.length >= MAX_POINTS) {
    curve = curve.filter((_, index) => index % 2 === 0);
    spacing = rounds / curve.length;
  }
  curve.push({ rounds, hit_rate, chance, regret });
}

function drawCharts() {
  const column = (name, scale = 1) => curve.map((point) => scale * point[name]);
  const rounds = column("rounds");
  drawChart(byId("hit-chart"), { rounds, values: column("hit_rate", 100), chance: column("chance", 100), atLeast: 20, unit: "%" });
  drawChart(byId("regret-chart"), { rounds, values: column("regret"), atLeast: 4 });
}

new ResizeObserver(drawCharts).observe(byId("hit-chart"));
