// Which part of the field to show: its lower left corner, and how many times it is magnified.

const WHOLE_FIELD = { x: 0, y: 0, zoom: 1 };
const CAMERA_TURNS = 24;
const CAMERA_MARGIN = 110;
const NARROWEST_VIEW = 480;

// Frames the living tanks. Averaging over nearby turns steadies it, and keeps it a function of the time alone.
function closeUp({ width, height }, round, time) {
  const sums = [0, 0, 0, 0];
  let total = 0;
  for (let turn = Math.ceil(time - CAMERA_TURNS); turn < time + CAMERA_TURNS; turn += 1) {
    const at = clamp(turn, 0, round.last), weight = 1 - Math.abs(turn - time) / CAMERA_TURNS;
    const shown = round.tanks.filter((tank) => tank.alive[Math.max(at - CAMERA_TURNS, 0)]);
    edgesOf(shown, at).forEach((edge, place) => (sums[place] += weight * edge));
    total += weight;
  }
  const steady = sums.map((sum) => sum / total), turn = Math.floor(time);
  const now = edgesOf(round.tanks.filter((tank) => tank.alive[turn]), turn);
  // The average can fall behind a fast tank, which must stay in sight.
  const [left, bottom] = [0, 1].map((place) => Math.min(steady[place] - CAMERA_MARGIN, now[place] - CAMERA_MARGIN / 3));
  const [right, top] = [2, 3].map((place) => Math.max(steady[place] + CAMERA_MARGIN, now[place] + CAMERA_MARGIN / 3));
  const zoom = Math.max(1, Math.min(width / (right - left), height / (top - bottom), Math.max(width, height) / NARROWEST_VIEW));
  const corner = (low, high, length) => clamp((low + high - length / zoom) / 2, 0, length - length / zoom);
  return { x: corner(left, right, width), y: corner(bottom, top, height), zoom };
}

function edgesOf(tanks, turn) {
  const xs = tanks.map((tank) => tank.x[turn]), ys = tanks.map((tank) => tank.y[turn]);
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}
