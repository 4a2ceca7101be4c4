"""A sparring partner with simple habits, which no variant of Riposte has."""

import math

from counterplay.tanks.bots import AdvancedRobot, kept, wrap
from counterplay.tanks.engine.rules import bullet_speed
from counterplay.tanks.engine.state import Event

_LOST_AFTER = 8  # turns without a sight of its target


class Dummy(AdvancedRobot):
    """Each tank draws its habits as a battle begins. It may sit still, ram, circle, pace, or never shoot."""

    speed = kept(0.0)
    angle = kept(0.0)  # that it keeps to its target, unless it roams
    roams = kept(False)
    curve = kept(0.0)  # degrees a turn, as it roams
    leg = kept(0.0)  # turns of driving between reversals
    pause = kept(0.0)
    unevenness = kept(0.0)  # of those two
    power = kept(0.0)
    lead = kept(0.0)  # 0 aims head-on, and 1 linearly
    scatter = kept(0.0)  # degrees

    target: int = -1
    seen: int = -_LOST_AFTER
    direction = 1.0

    async def run(self) -> None:
        if self.round_number == 0:
            self.draw_habits()
        self.free_gun()
        self.free_radar()
        self.set_speed_cap(self.speed)
        while True:
            self.set_drive(self.direction * 1e6)
            await self.wait(self.turns_for(self.leg))
            self.set_drive(0)
            if self.pause:
                await self.wait(self.turns_for(self.pause))
            self.direction = -self.direction if self.angle > 30 or self.roams else 1.0

    def draw_habits(self) -> None:
        self.speed = 0.0 if self.random() < 0.25 else min(2 + 12 * self.random(), 8.0)
        self.angle, self.roams = min(160 * self.random(), 90.0), self.random() < 0.5
        self.curve = 0.0 if self.random() < 0.5 else 16 * self.random() - 8
        self.leg = 8 * 30 ** self.random()
        self.pause = 0.0 if self.random() < 0.5 else 40 * self.random()
        self.unevenness = 0.0 if self.random() < 0.5 else self.random()
        self.power = 0.0 if self.random() < 0.15 else min(0.5 + 3 * self.random(), 3.0)
        self.lead = min(max(2 * self.random() - 0.7, 0.0), 1.0)
        self.scatter = 0.0 if self.random() < 0.7 else 10 * self.random()

    def turns_for(self, usual: float) -> int:
        return 1 + int(usual * (1 + self.unevenness * (2 * self.random() - 1)))

    def on_status(self) -> None:
        if self.time - self.seen >= _LOST_AFTER:
            self.set_radar(45)
        if self.roams and self.speed:
            self.set_turn(self.curve)

    def on_hit_wall(self) -> None:
        self.direction = -self.direction
        self.set_drive(self.direction * 1e6)

    def on_scan(self, event: Event) -> None:
        is_wanted = event.other == self.target or self.time - self.seen >= _LOST_AFTER
        if self.is_teammate(event.other) or not is_wanted:
            return
        self.target, self.seen = event.other, self.time
        direct = self.heading + event.bearing
        self.set_radar(2 * wrap(direct - self.radar_heading))
        if self.speed and not self.roams:
            self.set_turn(wrap(event.bearing + self.angle))
        if self.power:
            across = event.velocity * math.sin(math.radians(event.heading - direct))
            ahead = self.lead * math.degrees(math.asin(across / bullet_speed(self.power)))
            if abs(self.gun_left) < 5:
                self.set_shot(self.power)
            self.set_gun(wrap(direct + ahead + self.scatter * (2 * self.random() - 1) - self.gun_heading))
