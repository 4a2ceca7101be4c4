"""The ways of aiming among which a tactical policy chooses."""

from counterplay.core.compiling import kernel
from counterplay.tanks.brain.pilot.state import BANDS, CIRCULAR, FIRST_BAND, HEAD_ON
from counterplay.tanks.brain.prediction import coasting_factor
from counterplay.tanks.brain.tracking import Track, latest
from counterplay.tanks.brain.waves import Wave, guess_factor, length
from counterplay.tanks.engine.rules import HALF_BOX, TOP_SPEED, clamp
from counterplay.tanks.engine.state import Tank


@kernel
def aim_factor(wave: Wave, tank: Tank, target: Track, aim: int, band_place: float) -> float:
    """The guess factor for a shot that starts as `wave`. `band_place`, from 0 to 1, is where in a band."""
    if aim == HEAD_ON:
        return 0.0
    if aim >= FIRST_BAND:
        start, end = band_edge(wave, tank, target, -1.0), band_edge(wave, tank, target, 1.0)
        return start + (end - start) * (aim - FIRST_BAND + band_place) / BANDS
    pose = latest(target)
    return coasting_factor(wave, tank, pose, target.seen, pose.turn_rate if aim == CIRCULAR else 0.0)


@kernel
def band_edge(wave: Wave, tank: Tank, target: Track, way: float) -> float:
    """The guess factor that the target gets to by running straight across, on (`way` 1) or back (-1).

    Stored policies depend on these edges, so they are not `prediction.escape_factor`'s.
    """
    pose = latest(target)
    across_x, across_y = way * wave.side * wave.direct_y, -way * wave.side * wave.direct_x
    speed = pose.velocity * (pose.ahead_x * across_x + pose.ahead_y * across_y)
    # The ground lost to a tank already at top speed: braking is twice as quick as speeding up.
    lost = (TOP_SPEED - speed) ** 2 / 2 if speed > 0 else 32.0 - speed * (TOP_SPEED - speed / 2) / 2
    x, y = pose.x, pose.y
    for _ in range(2):
        turns = wave.time - target.seen + length(x - wave.x, y - wave.y) / wave.speed - 1.0
        run = max(TOP_SPEED * turns - lost, speed * turns)
        x = clamp(pose.x + run * across_x, HALF_BOX, tank.field_width - HALF_BOX)
        y = clamp(pose.y + run * across_y, HALF_BOX, tank.field_height - HALF_BOX)
    return guess_factor(wave, x, y)
