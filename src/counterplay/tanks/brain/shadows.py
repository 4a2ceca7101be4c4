"""Bullet shadows: the arcs of an enemy's wave on which its bullet would meet one of ours first.

Two steps of the same turn that cross always collide. Steps of neighbouring turns do so half of the time,
by the order in which the game moves them. So a shadow is two nested arcs, each of which stops half.
"""

import math

from counterplay.core.compiling import inlined, kernel
from counterplay.tanks.brain.waves import Wave, guess_factor, length, radius_at
from counterplay.tanks.engine.geometry import absolute_angle, unit_vector

_FURTHEST = 1e4


@kernel
def shadow_on(wave: Wave, own: Wave, heading: float) -> tuple[float, float, float, float]:
    """The guess factors at which the outer arc starts and ends, then the inner; all equal for no shadow.

    `own` is the wave of our bullet, and `heading` that bullet's.
    """
    along_x, along_y = unit_vector(absolute_angle(heading))
    gap_x, gap_y = wave.x - own.x, wave.y - own.y
    ahead, aside = gap_x * along_x + gap_y * along_y, gap_x * along_y - gap_y * along_x
    # Its last step counts only against steps made before it stopped, so it is left out.
    flown = min(radius_at(own, own.ended - 1), _FURTHEST)
    first = min(_entry(wave, own, ahead, aside, 1), flown)
    last = min(_entry(wave, own, ahead, aside, -2), flown)
    if not first < last < _FURTHEST:
        return 0.0, 0.0, 0.0, 0.0
    second = min(_entry(wave, own, ahead, aside, 0), flown)
    third = min(_entry(wave, own, ahead, aside, -1), flown)
    outer_start, outer_end = _arc(wave, own, along_x, along_y, first, last)
    inner_start, inner_end = _arc(wave, own, along_x, along_y, second, third)
    return outer_start, outer_end, inner_start, inner_end


@inlined
def _arc(
    wave: Wave, own: Wave, along_x: float, along_y: float, start: float, end: float
) -> tuple[float, float]:
    """The guess factors of a piece of our bullet's path, least first. A piece behind the origin has none."""
    origin = (wave.x - own.x) * wave.direct_x + (wave.y - own.y) * wave.direct_y
    forward = along_x * wave.direct_x + along_y * wave.direct_y
    if max(start * forward, end * forward) <= origin:
        return 0.0, 0.0
    one = guess_factor(wave, own.x + start * along_x, own.y + start * along_y)
    other = guess_factor(wave, own.x + end * along_x, own.y + end * along_y)
    return min(one, other), max(one, other)


@inlined
def _entry(wave: Wave, own: Wave, ahead: float, aside: float, lead: int) -> float:
    """How far our bullet has flown when it first lies inside the wave as that will be `lead` turns later."""
    gap = length(ahead, aside) - radius_at(wave, own.time + lead)
    soonest = own.time + max(1, int(gap / (wave.speed + own.speed)))
    for time in range(soonest, soonest + 16):
        radius = radius_at(wave, time + lead)
        if radius > abs(aside):
            half_chord = math.sqrt(radius * radius - aside * aside)
            if ahead - half_chord <= radius_at(own, time) and ahead + half_chord >= radius_at(own, time - 1):
                return max(ahead - half_chord, radius_at(own, time - 1))
    return _FURTHEST
