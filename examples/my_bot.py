"""A bot to start from: `counterplay battle examples/my_bot.py Walls`. docs/bots.md has the API."""

import math

from counterplay.tanks.bots import AdvancedRobot, Event, kept, wrap

POWER = 2.0
BULLET_SPEED = 20 - 3 * POWER


class Orbiter(AdvancedRobot):
    """Circles the enemy, leads its shots, and moves further out after each round that it loses."""

    direction = 1
    orbit = kept(250)

    async def run(self) -> None:
        self.free_gun()
        self.free_radar()
        while True:
            await self.swing_radar(360)

    def on_scan(self, event: Event) -> None:
        if self.is_teammate(event.other):
            return
        towards = self.heading + event.bearing
        # Swinging the radar past the enemy by as much again keeps it locked on.
        self.set_radar(2 * wrap(towards - self.radar_heading))

        inwards = 20 if event.distance > self.orbit else -20
        self.set_turn(wrap(event.bearing + 90 - inwards * self.direction))
        self.set_drive(100 * self.direction)

        if abs(self.gun_left) < 3:
            self.set_shot(POWER)
        self.set_gun(wrap(towards + lead(event, towards) - self.gun_heading))

    def on_hit_wall(self) -> None:
        self.direction = -self.direction

    def on_hit_by_bullet(self) -> None:
        if self.random() < 0.5:
            self.direction = -self.direction

    def on_death(self) -> None:
        self.orbit = min(self.orbit + 50, 450)


def lead(enemy: Event, towards: float) -> float:
    """How many degrees ahead to aim at a tank that keeps its course."""
    sideways = enemy.velocity * math.sin(math.radians(enemy.heading - towards))
    return math.degrees(math.asin(sideways / BULLET_SPEED))
