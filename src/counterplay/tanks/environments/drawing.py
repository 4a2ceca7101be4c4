"""Drawing a battle as an RGB array."""

import math
from collections.abc import Collection

import numpy as np
from PIL import Image, ImageDraw

from counterplay.tanks.engine.rules import HALF_BOX, LEADER_BONUS, START_ENERGY
from counterplay.tanks.engine.state import Battle, Bullet, Tank

LONGER_SIDE = 640
_OVERSAMPLING = 2
_BLOCK = 16  # Video codecs want each side to be a multiple of this.
_GROUND, _INK, _SPENT = "#14181F", "#FFFFFF", "#3A4250"
_SIDES = (
    *("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442"),
    *("#D55E00", "#0072B2", "#999999", "#A6D854", "#B39DDB"),
)


def draw(battle: Battle, learners: Collection[int]) -> np.ndarray:
    """[height, width, 3] with north up. Each side has a colour, and learners are outlined in white."""
    shrink = LONGER_SIDE / max(battle.width, battle.height)
    size = [_OVERSAMPLING * _BLOCK * round(side * shrink / _BLOCK) for side in (battle.width, battle.height)]
    scale_x, scale_y = size[0] / battle.width, size[1] / battle.height
    image = Image.new("RGB", (size[0], size[1]), _GROUND)
    pen = ImageDraw.Draw(image)

    def point(thing: Tank | Bullet, heading: float, ahead: float, right: float = 0.0) -> tuple[float, float]:
        sine, cosine = math.sin(heading), math.cos(heading)
        x, y = thing.x + ahead * sine + right * cosine, thing.y + ahead * cosine - right * sine
        return x * scale_x, size[1] - y * scale_y

    thick = max(2, round(5 * scale_x))
    for number, tank in enumerate(battle.tanks[: battle.tank_count]):
        if not tank.alive:
            continue
        corners = [(0.6, 1), (1, 0.5), (1, -0.5), (0.6, -1), (-1, -1), (-1, 1)]
        hull = [point(tank, tank.heading, HALF_BOX * ahead, HALF_BOX * right) for ahead, right in corners]
        centre, colour = point(tank, 0, 0), _SIDES[tank.side]
        pen.line([centre, point(tank, tank.radar_heading, 90)], _SPENT, 2)
        pen.polygon(hull, colour)
        if number in learners:
            pen.line([*hull, hull[0]], _INK, 3)
        pen.line([centre, point(tank, tank.gun_heading, 30)], _INK, thick)
        bar = 48 * min(tank.energy / (START_ENERGY + LEADER_BONUS * tank.leader), 1)
        above = -36 if tank.y > battle.height - 44 else 36
        for length, paint in ((48, _SPENT), (bar, colour)):
            pen.line([point(tank, 0, above, -24), point(tank, 0, above, length - 24)], paint, thick)
    for bullet in battle.bullets[: battle.bullet_count]:
        radius = max(2, (2.5 + bullet.power) * scale_x)
        pen.circle(point(bullet, 0, 0), radius, _SIDES[battle.tanks[bullet.owner].side])
    pen.text((12, 8), f"round {battle.round_number}   turn {battle.time}", _INK, font_size=24)
    return np.array(image.reduce(_OVERSAMPLING))
