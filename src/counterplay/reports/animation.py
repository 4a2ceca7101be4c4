"""A recording's first round as a GIF."""

import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from counterplay.core.files import write_atomically
from counterplay.reports.palette import FLASH, GROUND, GROUND_LINES, INK, SIDE_COLOURS

MAX_FRAMES = 300  # A longer round is played faster.
_FEWEST_TURNS_PER_FRAME = 2
_FRAME_MILLISECONDS, _LAST_FRAME_MILLISECONDS = 60, 2000
_BURST_TURNS = 10
_GRID = 100
_DANGER_DEPTH = 4  # behind a wave, in the field's units, for each level of danger

# Pixels, at twice the final size: halving the picture smooths its edges.
_FIELD, _PANEL, _MARGIN, _ROW, _SMALLEST_TANK = 960, 440, 28, 44, 24
_NARROWEST_STAGE = 400  # A long, thin field has space beside it, which holds the tanks' names.
_PAPER, _TRACK = "#ffffff", "#e2e5e9"

Point = tuple[float, float]


def write_animation(path: Path, recording: Mapping[str, Any]) -> None:
    painter = _Painter(recording)
    stride = max(_FEWEST_TURNS_PER_FRAME, math.ceil(painter.last / (MAX_FRAMES - 1)))
    turns = [*range(0, painter.last, stride), painter.last]
    palette = _palette(len(painter.round["sides"]))
    frames = (
        painter.frame(turn).reduce(2).quantize(palette=palette, dither=Image.Dither.NONE) for turn in turns
    )
    durations = [_FRAME_MILLISECONDS] * (len(turns) - 1) + [_LAST_FRAME_MILLISECONDS]
    content = io.BytesIO()
    next(frames).save(content, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
    write_atomically(path, content.getvalue())


def _blend(colour: str, ground: str, share: float) -> tuple[int, ...]:
    pairs = zip(ImageColor.getrgb(colour), ImageColor.getrgb(ground), strict=True)
    return tuple(round(share * top + (1 - share) * bottom) for top, bottom in pairs)


def _palette(sides: int) -> Image.Image:
    """The same for every frame, so that a frame stores only what changed."""
    plain = [ImageColor.getrgb(colour) for colour in (GROUND, GROUND_LINES, _PAPER, _TRACK, FLASH)]
    shades = [
        _blend(colour, ground, share)
        for colour in (INK, *SIDE_COLOURS[:sides])
        for ground in (GROUND, _PAPER)
        for share in (0.15, 0.4, 0.7, 1)
    ]
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for colour in dict.fromkeys([*plain, *shades]) for level in colour])
    return palette


def _current(things: list[Mapping[str, Any]], turn: int) -> list[Mapping[str, Any]]:
    return [thing for thing in things if thing["turns"][0] <= turn <= thing["turns"][1]]


class _Painter:
    def __init__(self, recording: Mapping[str, Any]) -> None:
        self.round = recording["rounds"][0]
        self.tanks = self.round["tanks"]
        self.planner = next((belief for belief in self.round["beliefs"] if belief["routes"]), None)
        self.last = len(self.tanks[0]["x"]) - 1
        self.top_energy = max(tank["energy"].max() for tank in self.tanks)
        self.scale = _FIELD / max(recording["width"], recording["height"])
        across, down = (round(recording[length] * self.scale) for length in ("width", "height"))
        self.width, self.height = max(across, _NARROWEST_STAGE), max(down, _NARROWEST_STAGE)
        self.left, self.top = (self.width - across) // 2, (self.height - down) // 2
        self.right, self.bottom = self.left + across, self.top + down
        self.size = max(recording["tank_size"] * self.scale, _SMALLEST_TANK)
        fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
        self.font = ImageFont.truetype(fonts / "DejaVuSans.ttf", 22)
        self.bold = ImageFont.truetype(fonts / "DejaVuSans-Bold.ttf", 24)
        rows = 3 + 1.5 * (len(self.round["sides"]) + len(self.tanks))
        self.ground = Image.new("RGB", (self.width + _PANEL, max(self.height, round(rows * _ROW))), _PAPER)
        pen = ImageDraw.Draw(self.ground)
        pen.rectangle((self.left, self.top, self.right, self.bottom), GROUND)
        for x in range(_GRID, recording["width"], _GRID):
            pen.line([self._point(x, 0), self._point(x, recording["height"])], GROUND_LINES, 2)
        for y in range(_GRID, recording["height"], _GRID):
            pen.line([self._point(0, y), self._point(recording["width"], y)], GROUND_LINES, 2)

    def frame(self, turn: int) -> Image.Image:
        picture = self.ground.copy()
        self.pen = ImageDraw.Draw(picture)
        living = [tank for tank in self.tanks if tank["alive"][turn]]
        for tank in living:
            self._beam(tank, turn)
        if self.planner and self.tanks[self.planner["tank"]]["alive"][turn]:
            for wave in _current(self.planner["waves"], turn):
                self._danger(wave, turn)
            for route in _current(self.planner["routes"], turn):
                self._route(route, self.tanks[self.planner["tank"]], turn)
        for tank in self.tanks:
            self._tank(tank, turn)
        for bullet in self.round["bullets"]:
            self._bullet(bullet, turn)
        self.pen.rectangle((0, self.height, picture.width, picture.height), _PAPER)
        self.pen.rectangle((self.width, 0, picture.width, picture.height), _PAPER)
        walls = self.left, self.top, self.right - 1, self.bottom - 1
        self.pen.rectangle(walls, outline=_blend(INK, GROUND, 0.4), width=2)
        self._labels(living, turn)
        self._scoreboard(turn)
        return picture

    def _point(self, x: float, y: float) -> Point:
        return self.left + x * self.scale, self.bottom - y * self.scale

    def _shape(self, centre: Point, heading: float, corners: list[Point]) -> list[Point]:
        """`corners` are in tank widths, to the right and ahead."""
        sine, cosine = (
            self.size * math.sin(math.radians(heading)),
            self.size * math.cos(math.radians(heading)),
        )
        return [(centre[0] + x * cosine + y * sine, centre[1] + x * sine - y * cosine) for x, y in corners]

    def _box(self, centre: Point, heading: float, half_width: float, ends: Point, colour: Any) -> None:
        corners = [
            (-half_width, ends[0]),
            (half_width, ends[0]),
            (half_width, ends[1]),
            (-half_width, ends[1]),
        ]
        self.pen.polygon(self._shape(centre, heading, corners), colour)

    def _beam(self, tank: Mapping[str, Any], turn: int) -> None:
        centre, colour = self._point(tank["x"][turn], tank["y"][turn]), SIDE_COLOURS[tank["side"]]
        wedge = self._shape(centre, tank["radar_heading"][turn], [(0, 0), (-0.45, 2.5), (0.45, 2.5)])
        self.pen.polygon(wedge, _blend(colour, GROUND, 0.15))

    def _danger(self, wave: Mapping[str, Any], turn: int) -> None:
        known = [danger["levels"] for danger in wave["dangers"] if danger["turn"] <= turn]
        if not known:
            return
        digits = known[-1]
        front = np.interp(turn, wave["turns"], wave["radius"])
        behind = np.maximum(front - _DANGER_DEPTH * np.array(list(digits), int), 0)
        angles = np.radians(wave["heading"] + wave["spread"] * np.linspace(-1, 1, len(digits)))
        outer, inner = (
            list(map(self._point, wave["x"] + radius * np.sin(angles), wave["y"] + radius * np.cos(angles)))
            for radius in (front, behind)
        )
        colour = _blend(SIDE_COLOURS[self.tanks[wave["shooter"]]["side"]], GROUND, 0.4)
        self.pen.polygon(outer + inner[::-1], colour)

    def _route(self, route: Mapping[str, Any], tank: Mapping[str, Any], turn: int) -> None:
        ahead = (turn - route["turns"][0]) // route["step"] + 1
        points = list(map(self._point, *([tank[axis][turn], *route[axis][ahead:]] for axis in "xy")))
        self.pen.line(points, SIDE_COLOURS[tank["side"]], 4, "curve")
        self.pen.circle(points[-1], 6, SIDE_COLOURS[tank["side"]])

    def _tank(self, tank: Mapping[str, Any], turn: int) -> None:
        centre, colour = self._point(tank["x"][turn], tank["y"][turn]), SIDE_COLOURS[tank["side"]]
        heading = tank["heading"][turn]
        if not tank["alive"][turn]:
            self._box(centre, heading, 0.5, (-0.5, 0.5), _blend(colour, GROUND, 0.4))
            for diagonal in (45, -45):
                self._box(centre, heading + diagonal, 0.06, (-0.55, 0.55), INK)
            return
        self._box(centre, heading, 0.5, (-0.5, 0.5), INK)
        self._box(centre, heading, 0.32, (-0.5, 0.5), colour)
        self._box(centre, tank["gun_heading"][turn], 0.08, (0, 0.95), INK)
        self.pen.circle(centre, 0.22 * self.size, _PAPER, INK, 2)

    def _labels(self, tanks: list[Mapping[str, Any]], turn: int) -> None:
        """Above each tank or else below it. In a crowd, a name that fits in neither place is left out."""
        centres = [self._point(tank["x"][turn], tank["y"][turn]) for tank in tanks]
        taken = [(x, y, self.size / 2, self.size / 2) for x, y in centres]
        for tank, (x, y) in zip(tanks, centres, strict=True):
            name = self._fitted(tank["name"], self.font, _NARROWEST_STAGE - _MARGIN)
            wide, tall, gap = self.font.getlength(name) / 2 + 4, 13, 0.75 * self.size + 14
            middle = min(max(x, wide), self.width - wide)
            for level in (y - gap, y + gap):
                apart = (abs(middle - x) > wide + w or abs(level - y) > tall + h for x, y, w, h in taken)
                if tall < level < self.height - tall and all(apart):
                    self.pen.text((middle, level), name, INK, self.font, "mm")
                    taken.append((middle, level, wide, tall))
                    break

    def _bullet(self, bullet: Mapping[str, Any], turn: int) -> None:
        start, end = bullet["turns"]
        if start < turn <= end:
            colour, radius = SIDE_COLOURS[self.tanks[bullet["owner"]]["side"]], 3 + 1.2 * bullet["power"]
            tail, head = (
                self._point(*(float(np.interp(time, (start, end), bullet[axis])) for axis in "xy"))
                for time in (turn - 2, turn)
            )
            self.pen.line([tail, head], _blend(colour, GROUND, 0.4), round(radius))
            self.pen.circle(head, radius, colour)
        if bullet["fate"] == "tank" and end <= turn < end + _BURST_TURNS:
            reach = (0.4 + 0.1 * bullet["power"]) * (0.8 + 0.6 * (turn - end) / _BURST_TURNS)
            centre = self._point(bullet["x"][1], bullet["y"][1])
            star = [self._shape(centre, 22.5 * step, [(0, reach / (1 + step % 2))])[0] for step in range(16)]
            self.pen.polygon(star, FLASH, INK)

    def _scoreboard(self, turn: int) -> None:
        pen, left, right, y = self.pen, self.width + _MARGIN, self.width + _PANEL - _MARGIN, float(_ROW)
        pen.text((left, y), f"Turn {turn:,} of {self.round['turns']:,}", INK, self.font, "ls")
        for number, side in enumerate(self.round["sides"]):
            y += 1.5 * _ROW
            won = turn == self.round["turns"] and number == self.round["winner"]
            points = f"{'wins, ' if won else ''}{side['points'][turn]:.0f}"
            self._row(left, right, y, side["name"], points, self.bold)
            for tank in (tank for tank in self.tanks if tank["side"] == number):
                energy = tank["energy"][turn] * tank["alive"][turn]
                shells = "" if tank["shells"] is None else f"{tank['shells'][turn]} shells"
                self._row(left, right, y + _ROW, tank["name"], shells, self.font)
                y += 1.5 * _ROW
                pen.rectangle((left, y - 12, right, y + 1), _TRACK)
                if energy:
                    filled = left + (right - left) * energy / self.top_energy
                    pen.rectangle((left, y - 12, filled, y + 1), SIDE_COLOURS[number])

    def _row(self, left: float, right: float, y: float, name: str, figure: str, font: Any) -> None:
        room = right - left - font.getlength(figure) - _MARGIN
        self.pen.text((left, y), self._fitted(name, font, room), INK, font, "ls")
        self.pen.text((right, y), figure, INK, font, "rs")

    @staticmethod
    def _fitted(name: str, font: Any, room: float) -> str:
        """Drops the middle, because runs are told apart by a first folder or by the end of a name."""
        fitted = name = " ".join(name.split())
        for kept in range(min(len(name) // 2, 30), 0, -1):
            if font.getlength(fitted) <= room:
                break
            fitted = f"{name[:kept]}…{name[-kept:]}"
        return fitted
