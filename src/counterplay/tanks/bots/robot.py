"""What a bot's program can read and do. Angles are degrees, and right is clockwise.

`translate` compiles these methods along with the program, and `plain` runs them as they stand.
"""

import math
import types
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from counterplay.core.streams import random_uniform
from counterplay.tanks.bots import runtime
from counterplay.tanks.engine import orders
from counterplay.tanks.engine.geometry import absolute_angle, relative_angle
from counterplay.tanks.engine.radar import bearing_to
from counterplay.tanks.engine.state import Tank

Value = TypeVar("Value")


@dataclass(frozen=True)
class Kept:
    first_value: Any


def kept(first_value: Value) -> Value:
    """Marks a variable as lasting from round to round. It is reset when a new battle starts."""
    return cast(Value, Kept(first_value))


@dataclass(frozen=True)
class Given(Kept):
    pass


def given(value: np.ndarray) -> np.ndarray:
    """Marks an array, such as a network's weights, as data that the bot only reads.

    It is copied in and not compiled in, so subclasses that differ only in it share their compiled code.
    """
    return cast(np.ndarray, Given(value))


def wrap(angle: float) -> float:
    """The same angle in [-180, 180)."""
    if abs(angle) >= 360:
        angle = np.fmod(angle, 360.0)
    return angle - 360.0 if angle >= 180 else angle + 360.0 if angle < -180 else angle


# What each handler's event holds besides `time`. Its other fields would be leftovers.
EVENT_FIELDS = {
    "on_scan": ("other", "bearing", "distance", "x", "y", "heading", "velocity", "energy"),
    "on_hit_by_bullet": ("other", "bearing", "heading", "power"),
    "on_hit_wall": ("bearing",),
    "on_hit_robot": ("other", "bearing", "energy", "at_fault"),
    "on_bullet_hit": ("other", "energy", "power"),
    "on_bullet_hit_bullet": ("other", "power", "x", "y", "heading", "velocity"),
    "on_bullet_missed": ("power",),
    "on_robot_death": ("other",),
    "on_report": ("other", "x", "y", "heading", "velocity", "energy"),
    "on_status": ("heat",),
    "on_death": (),
}


class Event(Protocol):
    """`EVENT_FIELDS` says which of these each handler gets.

    >>> from counterplay.tanks.bots import Robot
    >>> class Sniper(Robot):
    ...     async def on_scan(self, event: Event):
    ...         await self.shoot(3 if event.distance < 200 else 1)
    """

    time: int
    other: int
    bearing: float
    distance: float
    x: float
    y: float
    heading: float
    velocity: float
    energy: float
    power: float
    heat: float
    at_fault: bool


@types.coroutine
def _pause(condition: int) -> Generator[int, None, None]:
    yield condition


class Robot:
    """A plain robot: no wall damage, and aim assist.

    >>> class Pacer(Robot):
    ...     async def run(self):
    ...         while True:
    ...             await self.drive(100)
    ...             await self.turn(90)
    """

    advanced = False
    shares_scans = False
    plain_python = False  # True keeps it from being compiled
    tank: Tank  # the engine's record of this tank, in radians
    program: runtime.Program

    async def _wait_for(self, condition: int) -> None:
        """Lets at least one turn pass. Every waiting action is built on this one."""
        await _pause(condition)

    async def wait(self, turns: int = 1) -> None:
        for _ in range(math.ceil(turns)):
            await self._wait_for(runtime.NEXT_TURN)

    @property
    def x(self) -> float:
        return self.tank.x

    @property
    def y(self) -> float:
        return self.tank.y

    @property
    def heading(self) -> float:
        return 180.0 * self.tank.heading / math.pi

    @property
    def gun_heading(self) -> float:
        return self.tank.gun_heading * 180.0 / math.pi

    @property
    def radar_heading(self) -> float:
        return self.tank.radar_heading * 180.0 / math.pi

    @property
    def velocity(self) -> float:
        return self.tank.velocity

    @property
    def energy(self) -> float:
        return orders.usable_energy(self.tank)

    @property
    def heat(self) -> float:
        return self.tank.heat

    @property
    def shells(self) -> int:
        return self.tank.shells

    @property
    def time(self) -> int:
        return self.tank.time

    @property
    def round_number(self) -> int:
        return self.tank.round_number

    @property
    def distance_left(self) -> float:
        return self.tank.distance_left

    @property
    def turn_left(self) -> float:
        return math.degrees(self.tank.turn_left)

    @property
    def gun_left(self) -> float:
        return math.degrees(self.tank.gun_left)

    @property
    def radar_left(self) -> float:
        return math.degrees(self.tank.radar_left)

    @property
    def others(self) -> int:
        """Living tanks besides this one, teammates included."""
        return self.tank.others

    @property
    def field_width(self) -> float:
        return self.tank.field_width

    @property
    def field_height(self) -> float:
        return self.tank.field_height

    def is_teammate(self, other: int) -> bool:
        return self.tank.teammates >> int(other) & 1 == 1

    def random(self) -> float:
        """Uniform in [0, 1), and decided by the battle's seed."""
        return random_uniform(self.program)

    def set_drive(self, distance: float) -> None:
        orders.order_drive(self.tank, float(distance))

    def set_turn(self, angle: float) -> None:
        orders.order_turn(self.tank, math.radians(angle))

    def set_gun(self, angle: float) -> None:
        orders.order_gun(self.tank, math.radians(angle))

    def set_radar(self, angle: float) -> None:
        orders.order_radar(self.tank, math.radians(angle))

    def set_speed_cap(self, speed: float) -> None:
        orders.order_speed_cap(self.tank, float(speed))

    def set_turn_cap(self, rate: float) -> None:
        orders.order_turn_cap(self.tank, math.radians(rate))

    def free_gun(self) -> None:
        """Makes the gun turn against the body's turns."""
        self.tank.gun_free_of_body = True

    def free_radar(self) -> None:
        """Makes the radar turn against the turns of the gun and the body."""
        orders.free_radar_of_gun(self.tank, True)

    def set_shot(self, power: float) -> bool:
        """Whether the shot will be fired: it is dropped if the gun is hot."""
        tank = self.tank
        if not orders.order_shot(tank, float(power)):
            return False
        aligned = tank.gun_lead == 0 and tank.gun_heading == tank.radar_heading
        if not tank.advanced and aligned and self.program.assist_time == tank.time:
            bearing = bearing_to(tank, self.program.assist_x, self.program.assist_y)
            tank.shot_heading = absolute_angle(tank.heading + bearing)
        return True

    async def drive(self, distance: float) -> None:
        self.set_drive(distance)
        await self._wait_for(runtime.DRIVE_DONE)

    async def turn(self, angle: float) -> None:
        self.set_turn(angle)
        await self._wait_for(runtime.TURN_DONE)

    async def swing_gun(self, angle: float) -> None:
        self.set_gun(angle)
        await self._wait_for(runtime.GUN_DONE)

    async def swing_gun_to(self, heading: float) -> None:
        orders.order_gun(self.tank, relative_angle(math.radians(heading) - self.tank.gun_heading))
        await self._wait_for(runtime.GUN_DONE)

    async def swing_radar(self, angle: float) -> None:
        self.set_radar(angle)
        await self._wait_for(runtime.RADAR_DONE)

    async def shoot(self, power: float) -> None:
        self.set_shot(power)
        await self.wait()

    async def rescan(self) -> None:
        """Scans even if nothing moves. In `on_scan`, a new sighting starts the handler again."""
        self.tank.scans = True
        await self._wait_for(runtime.RESCAN)


class AdvancedRobot(Robot):
    """Takes wall damage, and has no aim assist.

    >>> class Circler(AdvancedRobot):
    ...     async def run(self):
    ...         while True:
    ...             self.set_drive(1000)
    ...             self.set_turn(90)
    ...             await self.finish_turn()
    """

    advanced = True

    async def finish_turn(self) -> None:
        """Waits for the body turn that was set. The game scans once if it ends while a handler waits."""
        self.program.watches_turn = True
        await self._wait_for(runtime.TURN_DONE)
        self.program.watches_turn = False


class TeamRobot(AdvancedRobot):
    """Tells its teammates where it is and what it scans, and hears from them in `on_report`.

    >>> class Wingman(TeamRobot):
    ...     enemy_x = 0
    ...
    ...     def on_report(self, event):
    ...         if not self.is_teammate(event.other):
    ...             self.enemy_x = event.x
    """

    shares_scans = True
