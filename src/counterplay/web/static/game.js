// Turns clicks, keys and the clock into requests. The game's id lives only here, so each tab has its own.
import { byId, holes, say, show, showSetup } from "./view.js";

const FRAMES_A_SECOND = 10;
const COLUMNS = 3;
const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };

let game = null;
let queue = Promise.resolve();
let clock = null;
let awaited = 0;

const chosenMode = () => document.querySelector("[name=mode]:checked").value;

async function post(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server is not answering. Run counterplay play again, then start a new game.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// One request at a time, in order, so that no quick click is lost or overtaken.
function enqueue(task) {
  awaited += 1;
  queue = queue
    .then(task)
    .catch((error) => {
      setRunning(false);
      say(error.message, true);
    })
    .finally(() => (awaited -= 1));
}

function startGame() {
  const mode = chosenMode();
  const player = (side) => (mode === side ? "human" : byId(side).value);
  const players = { hammer: player("hammer"), mole: player("mole") };
  showSetup(mode);
  setRunning(mode === "watch");
  enqueue(async () => {
    const replaces = game?.id;
    game = null;
    say("Getting the machine ready…");
    const state = await post("/api/games", { ...players, replaces });
    game = { id: state.id, mode };
    show(state, mode, false);
  });
}

function play(move) {
  enqueue(async () => {
    if (!game) return;
    const state = await post(`/api/games/${game.id}/rounds`, move);
    show(state, game.mode, !clock || byId("speed").value < FRAMES_A_SECOND);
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
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const focused = holes.indexOf(document.activeElement);
  if (focused >= 0 && event.key in ARROWS) holes[focused + ARROWS[event.key]]?.focus();
  else if (chosenMode() !== "watch" && /^[1-9]$/.test(key)) event.repeat || holes[key - 1].click();
  else if (chosenMode() === "watch" && key === "p") byId("run").click();
  else if (chosenMode() === "watch" && key === "s") step();
  else return;
  event.preventDefault();
}

holes.forEach((button, hole) => button.addEventListener("click", () => play({ hole })));
for (const id of ["modes", "hammer", "mole"]) byId(id).addEventListener("change", startGame);
byId("restart").addEventListener("click", startGame);
byId("run").addEventListener("click", () => setRunning(!clock));
byId("step").addEventListener("click", step);
byId("speed").addEventListener("change", () => setRunning(Boolean(clock)));
document.addEventListener("keydown", onKey);
startGame();
