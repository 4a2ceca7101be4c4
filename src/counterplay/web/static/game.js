// Turns clicks, keys and the clock into requests. Each part has a game, which this tab alone knows of.
import { ask } from "./server.js";
import { byId, holes, say, show, showCompiling, showNoGame, showSetup } from "./view.js";

const FRAMES_A_SECOND = 10;
const COLUMNS = 3;
const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };
const BROWSING_MS = 600; // Keys pass many machines on the way to one, and each might need compiling.
const LISTS = ["hammer", "mole", "speed"];

let games = {}; // By part.
let game = null; // The one on show, once it is ready.
let queue = Promise.resolve();
let wanted = new AbortController(); // Aborted when what is in the queue no longer applies.
let clock = null;
let awaited = 0;
let byPointer = false;

const modeButtons = document.getElementsByName("mode");
const chosenMode = () => document.querySelector("[name=mode]:checked").value;

// One request at a time, in order, so that no quick click is lost or overtaken.
function enqueue(task) {
  const { signal } = wanted;
  awaited += 1;
  queue = queue
    .then(() => signal.aborted || task(signal))
    .catch((error) => {
      if (signal.aborted) return;
      dropQueue();
      setRunning(false);
      if (!game) showNoGame();
      say(error.message, true);
    })
    .finally(() => (awaited -= 1));
}

function dropQueue() {
  wanted.abort();
  wanted = new AbortController();
}

// Takes up the part's game if it has these machines, and otherwise starts one.
function openGame({ afresh = false, delay = 0 } = {}) {
  const mode = chosenMode();
  const player = (side) => (mode === side ? "human" : byId(side).value);
  const players = { hammer: player("hammer"), mole: player("mole") };
  const isKept = () => !afresh && games[mode]?.hammer === players.hammer && games[mode].mole === players.mole;
  game = null;
  dropQueue();
  showSetup(mode);
  showNoGame(Object.values(players).filter((name) => name !== "human"));
  setRunning(mode === "watch" && !isKept());

  async function fetchGame(signal) {
    const kept = games[mode];
    let state = isKept() && (await ask(`/api/games/${kept.id}`).catch(unlessDropped));
    if (!state) {
      delete games[mode];
      state = await ask("/api/games", { ...players, replaces: kept?.id }, showCompiling);
      games[mode] = { id: state.id, mode, ...players, curve: [] };
    }
    if (!signal.aborted) show((game = games[mode]), state, false);
  }

  const { signal } = wanted;
  if (delay) setTimeout(() => signal.aborted || enqueue(fetchGame), delay);
  else enqueue(fetchGame);
}

function unlessDropped(error) {
  if (error.status !== 404) throw error;
}

function play(move) {
  if (!game) return;
  enqueue(async (signal) => {
    const state = await ask(`/api/games/${game.id}/rounds`, move);
    if (!signal.aborted) show(game, state, !clock || byId("speed").value < FRAMES_A_SECOND);
  });
}

function setRunning(running) {
  clearInterval(clock);
  const speed = Number(byId("speed").value);
  const frames = Math.min(speed, FRAMES_A_SECOND);
  clock = running ? setInterval(() => awaited || play({ count: speed / frames }), 1000 / frames) : null;
  byId("run").textContent = running ? "Pause" : "Play";
}

function step() {
  setRunning(false);
  play({ count: 1 });
}

function onKey(event) {
  const { target } = event, key = event.key.toLowerCase(), watching = chosenMode() === "watch";
  byPointer = false;
  // What is typed in a list of machines spells a name.
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches(".side select")) return;
  if (watching && key === "p") byId("run").click();
  else if (watching && key === "s") step();
  else if (!watching && /^[1-9]$/.test(key)) event.repeat || holes[key - 1].click();
  else if (!watching && event.key in ARROWS && target.closest("#board")) moveFocus(holes.indexOf(target), ARROWS[event.key]);
  else return;
  event.preventDefault();
}

function moveFocus(from, by) {
  holes[from < 0 ? (holes.length - 1) / 2 : from + by]?.focus();
}

// A control that was clicked must not keep the keys, or the next arrow or Enter would work it again.
function returnKeys() {
  if (byPointer) byId("board").focus({ preventScroll: true });
}

// The tab's games are stored only while its page is away, so a duplicated tab does not share them.
function keepAcrossReloads() {
  const kept = JSON.parse(sessionStorage.getItem("kept"));
  addEventListener("pageshow", () => sessionStorage.removeItem("kept"));
  addEventListener("pagehide", () => {
    sessionStorage.setItem("kept", JSON.stringify({ games, mode: chosenMode(), chosen: LISTS.map((id) => byId(id).value) }));
  });
  if (!kept) return;
  games = kept.games;
  for (const button of modeButtons) button.checked = button.value === kept.mode;
  LISTS.forEach((id, place) => {
    for (const option of byId(id).options) if (option.value === kept.chosen[place]) option.selected = true;
  });
}

holes.forEach((button, hole) => button.addEventListener("click", () => play({ hole })));
byId("modes").addEventListener("change", () => openGame());
byId("setup").addEventListener("change", () => openGame({ delay: byPointer ? 0 : BROWSING_MS }));
byId("restart").addEventListener("click", () => openGame({ afresh: true }));
byId("run").addEventListener("click", () => setRunning(!clock));
byId("step").addEventListener("click", step);
byId("speed").addEventListener("change", () => setRunning(Boolean(clock)));
document.addEventListener("keydown", onKey);
document.addEventListener("pointerdown", () => (byPointer = true));
document.addEventListener("change", returnKeys);
document.addEventListener("click", ({ target }) => target.matches("input, button:not(.hole)") && returnKeys());
try {
  keepAcrossReloads();
} catch (error) {
  if (error.name !== "SecurityError") throw error; // A browser that blocks site data can still play.
}
openGame();
