"""The seven sample robots that default training never meets."""

import math

import numpy as np

from counterplay.tanks.bots.programs.paper import Seesaw
from counterplay.tanks.bots.robot import AdvancedRobot, Event, Robot, kept, wrap

NO_TARGET = -1


class Tracker(Robot):
    """Locks on to one robot, closes in and fires."""

    step = 10.0
    turns_unseen = 0
    target = NO_TARGET

    async def run(self) -> None:
        self.free_gun()
        while True:
            await self.swing_gun(self.step)
            self.turns_unseen += 1
            if self.turns_unseen > 2:
                self.step = 10 if self.turns_unseen > 5 else -10
            if self.turns_unseen > 11:
                self.target = NO_TARGET

    async def face(self, event: Event) -> None:
        self.target = event.other
        self.step = wrap(event.bearing + (self.heading - self.radar_heading))
        await self.swing_gun(self.step)

    async def on_scan(self, event: Event) -> None:
        if self.target != NO_TARGET and self.target != event.other:
            return
        self.turns_unseen = 0
        await self.face(event)
        if event.distance > 150:
            await self.turn(event.bearing)
            await self.drive(event.distance - 140)
            return
        await self.shoot(3)
        if event.distance < 100:
            await self.drive(-40 if -90 < event.bearing <= 90 else 40)
        await self.rescan()

    async def on_hit_robot(self, event: Event) -> None:
        await self.face(event)
        await self.shoot(3)
        await self.drive(-50)


class RamFire(Robot):
    """Rams, and shoots just weakly enough to finish with a ram."""

    direction = 1

    async def run(self) -> None:
        while True:
            await self.turn(5 * self.direction)

    async def face(self, event: Event) -> None:
        self.direction = 1 if event.bearing >= 0 else -1
        await self.turn(event.bearing)

    async def on_scan(self, event: Event) -> None:
        await self.face(event)
        await self.drive(event.distance + 5)
        await self.rescan()

    async def on_hit_robot(self, event: Event) -> None:
        await self.face(event)
        if event.energy > 0.4:
            await self.shoot(_sparing_power(event.energy))
        await self.drive(40)


def _sparing_power(energy: float) -> float:
    for above, power in ((16.0, 3.0), (10.0, 2.0), (4.0, 1.0), (2.0, 0.5)):
        if energy > above:
            return power
    return 0.1


class Corners(Robot):
    """Sweeps the field from a corner, and tries another corner after a poor round."""

    corner = kept(0.0)
    saved_orders = kept(np.zeros(4))
    paused = True
    cautious = False

    async def run(self) -> None:
        await self.turn(wrap(self.corner - self.heading))
        self.cautious = True
        await self.drive(5000)
        await self.turn(-90)
        await self.drive(5000)
        await self.swing_gun(-90)
        step = -3
        while True:
            for _ in range(30):
                await self.swing_gun(step)
            step = -step

    async def on_scan(self, event: Event) -> None:
        if not self.cautious:
            await self.shoot(self.power(event.distance))
            return
        self.pause()
        await self.wait()
        await self.shoot(self.power(event.distance))
        await self.rescan()
        self.resume()
        await self.wait()

    def power(self, distance: float) -> float:
        return 1 if distance > 200 or self.energy < 15 else 2 if distance > 50 else 3

    def pause(self) -> None:
        tank, saved = self.tank, self.saved_orders
        if not self.paused:
            saved[0], saved[1] = tank.distance_left, tank.turn_left
            saved[2], saved[3] = tank.gun_left, tank.radar_left
        self.paused = True
        tank.distance_left = tank.turn_left = tank.gun_left = tank.radar_left = 0.0

    def resume(self) -> None:
        tank, saved = self.tank, self.saved_orders
        if self.paused:
            tank.distance_left, tank.turn_left = saved[0], saved[1]
            tank.gun_left, tank.radar_left = saved[2], saved[3]
        self.paused = False

    def on_death(self) -> None:
        at_start = self.tank.tank_count - 1
        if (at_start - self.others) / at_start < 0.75:
            self.corner = -90 if self.corner == 180 else self.corner + 90


class TrackFire(Robot):
    """Sits still, and fires harder the better its gun is lined up."""

    async def run(self) -> None:
        while True:
            await self.swing_gun(10)

    async def on_scan(self, event: Event) -> None:
        off = wrap(self.heading + event.bearing - self.gun_heading)
        await self.swing_gun(off)
        if abs(off) <= 3 and self.heat == 0:
            await self.shoot(min(3 - abs(off), self.energy - 0.1))
        if off == 0:
            await self.rescan()


class MyFirstRobot(Seesaw):
    """Seesaws, and turns side-on when hit."""

    async def on_scan(self) -> None:
        await self.shoot(1)

    async def on_hit_by_bullet(self, event: Event) -> None:
        await self.turn(-(90 - event.bearing))


class VelociRobot(AdvancedRobot):
    """Shuttles at set speeds with its gun spinning, and curves when hit."""

    speed = 0.0
    turn_rate = 0.0
    passes = 0

    async def run(self) -> None:
        while True:
            if self.passes % 64 == 0:
                self.turn_rate, self.speed = 0, 4
            if self.passes % 64 == 32:
                self.speed = -6
            self.passes += 1
            self.set_speed_cap(self.speed)
            self.set_drive(math.inf * self.speed)
            self.set_gun(15)
            self.set_radar(0)
            self.set_turn(self.turn_rate)
            await self.wait()

    async def on_scan(self) -> None:
        await self.shoot(1)

    def on_hit_by_bullet(self) -> None:
        self.turn_rate = 5

    def on_hit_wall(self) -> None:
        self.speed = -self.speed


class SittingDuck(AdvancedRobot):
    """Does nothing."""
