// Which part of the field to show: the lower left corner of the view, and its width.

const CAMERA_TURNS = 24;
const CAMERA_MARGIN = 110;
const NARROWEST_VIEW = 480;

// A long, thin field is shown with space beside it, which holds the tanks' names.
const aspectOf = ({ width, height }) => clamp(width / height, 0.6, 2.5);

function wholeField(field) {
  return viewOf(field, [0, 0, field.width, field.height]);
}

// Frames the living tanks, and where a learner's `belief` has them.
// Averaging over nearby turns steadies it, and keeps it a function of the time alone.
function closeUp(field, round, time, belief) {
  const edgesAt = (turn, aliveAt) => {
    const pictured = belief && round.tanks[belief.tank].alive[aliveAt] ? belief.contacts.filter((contact) => contact.age[turn] >= 0) : [];
    const shown = [...round.tanks.filter((tank) => tank.alive[aliveAt]), ...pictured];
    const xs = shown.map((tank) => tank.x[turn]), ys = shown.map((tank) => tank.y[turn]);
    return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  };
  const sums = [0, 0, 0, 0];
  let total = 0;
  for (let turn = Math.ceil(time - CAMERA_TURNS); turn < time + CAMERA_TURNS; turn += 1) {
    const at = clamp(turn, 0, round.last), weight = 1 - Math.abs(turn - time) / CAMERA_TURNS;
    edgesAt(at, Math.max(at - CAMERA_TURNS, 0)).forEach((edge, place) => (sums[place] += weight * edge));
    total += weight;
  }
  const steady = sums.map((sum) => sum / total), now = edgesAt(Math.floor(time), Math.floor(time));
  // The average can fall behind a fast tank, which must stay in sight.
  const lows = [0, 1].map((place) => Math.min(steady[place] - CAMERA_MARGIN, now[place] - CAMERA_MARGIN / 3));
  const highs = [2, 3].map((place) => Math.max(steady[place] + CAMERA_MARGIN, now[place] + CAMERA_MARGIN / 3));
  return viewOf(field, [...lows, ...highs]);
}

function viewOf(field, [left, bottom, right, top]) {
  const aspect = aspectOf(field), needed = Math.max(right - left, (top - bottom) * aspect, NARROWEST_VIEW * Math.min(aspect, 1));
  const width = Math.min(needed, Math.max(field.width, field.height * aspect));
  const corner = (low, high, seen, length) => (seen > length ? (length - seen) / 2 : clamp((low + high - seen) / 2, 0, length - seen));
  return { x: corner(left, right, width, field.width), y: corner(bottom, top, width / aspect, field.height), width };
}
