"""The five sample robots that the paper trains against."""

import math

from counterplay.tanks.bots.robot import AdvancedRobot, Event, Robot, wrap
from counterplay.tanks.engine.orders import order_turn_cap


class Walls(Robot):
    """Circles the field along its walls, with the gun pointing inward."""

    watching = False

    async def run(self) -> None:
        longer_side = max(self.field_width, self.field_height)
        await self.turn(-(self.heading % 90))
        await self.drive(longer_side)
        self.watching = True
        await self.swing_gun(90)
        await self.turn(90)
        while True:
            self.watching = True
            await self.drive(longer_side)
            self.watching = False
            await self.turn(90)

    async def on_scan(self) -> None:
        await self.shoot(2)
        if self.watching:
            await self.rescan()

    async def on_hit_robot(self, event: Event) -> None:
        await self.drive(-100 if -90 < event.bearing < 90 else 100)


class Fire(Robot):
    """Sits still and sweeps its gun; sidesteps when hit."""

    dodge = 50.0

    async def run(self) -> None:
        while True:
            await self.swing_gun(5)

    async def on_scan(self, event: Event) -> None:
        await self.shoot(3 if event.distance < 50 and self.energy > 50 else 1)
        await self.rescan()

    async def on_hit_by_bullet(self, event: Event) -> None:
        await self.turn(wrap(90 - (self.heading - event.heading)))
        await self.drive(self.dodge)
        self.dodge = -self.dodge
        await self.rescan()

    async def on_hit_robot(self, event: Event) -> None:
        await self.swing_gun(wrap(event.bearing + self.heading - self.gun_heading))
        await self.shoot(3)


class SpinBot(AdvancedRobot):
    """Drives in a circle and fires hard at whatever it sees."""

    async def run(self) -> None:
        while True:
            self.set_turn(10_000)
            self.set_speed_cap(5)
            await self.drive(10_000)

    async def on_scan(self) -> None:
        await self.shoot(3)

    async def on_hit_robot(self, event: Event) -> None:
        if -10 < event.bearing < 10:
            await self.shoot(3)
        if event.at_fault:
            await self.turn(10)


class Crazy(AdvancedRobot):
    """Weaves at full speed and reverses off whatever it hits."""

    forward = False

    async def run(self) -> None:
        while True:
            self.set_drive(40_000)
            self.forward = True
            await self.weave(90)
            await self.weave(-180)
            await self.weave(180)

    async def weave(self, angle: float) -> None:
        self.set_turn(angle)
        await self.finish_turn()

    def reverse(self) -> None:
        self.set_drive(-40_000 if self.forward else 40_000)
        self.forward = not self.forward

    def on_hit_wall(self) -> None:
        self.reverse()

    def on_hit_robot(self, event: Event) -> None:
        if event.at_fault:
            self.reverse()

    async def on_scan(self) -> None:
        await self.shoot(1)


class Seesaw(Robot):
    """The main routine that MyFirstJuniorRobot and MyFirstRobot share."""

    async def run(self) -> None:
        while True:
            await self.drive(100)
            await self.swing_gun(360)
            await self.drive(-100)
            await self.swing_gun(360)


class MyFirstJuniorRobot(Seesaw):
    """Seesaws, aims to the nearest degree, and arcs away when hit."""

    stored_power = 0.0

    def on_status(self, event: Event) -> None:
        ready = self.stored_power > 0 and event.heat == 0 and self.tank.gun_left == 0
        if ready and self.set_shot(self.stored_power):
            self.stored_power = 0.0

    async def on_scan(self, event: Event) -> None:
        await self.swing_gun_to(int((self.heading + event.bearing) % 360 + 0.5))
        self.stored_power = 1.0
        await self.wait()

    async def on_hit_by_bullet(self, event: Event) -> None:
        await self.arc(100, int(event.bearing + 0.5) - 90)

    async def arc(self, distance: float, angle: float) -> None:
        # The game goes through radians here, and the last bit can cost the next drive a turn.
        radians = math.radians(angle)
        speed = min(8.0, 10 / (abs(math.degrees(radians)) / distance + 0.75))
        self.set_speed_cap(speed)
        self.set_drive(distance)
        self.set_turn(angle)
        for _ in range(_arc_duration(distance, speed) + 1):
            order_turn_cap(self.tank, self.velocity * radians / distance)
            await self.wait()
        self.set_speed_cap(8)
        self.set_turn_cap(10)


def _arc_duration(distance: float, top_speed: float) -> int:
    turns, covered, speed = 0, 0, 1
    while speed < top_speed:
        also_braking = speed > 2 and speed % 2 == 1
        covered += speed + (speed - 2 if also_braking else 0)
        if covered >= distance:
            return turns
        turns += 2 if also_braking else 1
        speed += 1
    return turns + int((distance - covered) / top_speed + 1)
