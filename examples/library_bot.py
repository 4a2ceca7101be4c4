"""A bot on the shared library: `counterplay battle examples/library_bot.py Walls`. See docs/bots.md."""

import math

import numpy as np

from counterplay.tanks.bots import AdvancedRobot, wrap
from counterplay.tanks.brain import ledger, prediction, targets, tracking, waves
from counterplay.tanks.engine.state import NOBODY

POWER = 2.0


class Feinter(AdvancedRobot):
    """Orbits its target, may turn back whenever that fires, and aims along a circle."""

    picture = np.zeros(1, ledger.Picture.dtype)
    shot = np.zeros(1, waves.Wave.dtype)
    target: int = NOBODY
    watched: int = NOBODY
    sense = 1

    async def run(self) -> None:
        self.free_gun()
        self.free_radar()
        while True:
            ledger.observe(self.picture[0], self.tank)
            self.target = targets.choose_target(self.picture[0], self.tank, self.target)
            self.watched = targets.turn_radar(self.picture[0], self.tank, self.target, self.watched)
            if self.target != NOBODY:
                self.dodge(self.picture[0].tracks[self.target])
                self.attack(self.picture[0].tracks[self.target])
            await self.wait()

    def dodge(self, track: tracking.Track) -> None:
        if track.fired == self.time and self.random() < 0.4:
            self.sense = -self.sense
        enemy = tracking.latest(track)
        wanted = prediction.orbit_heading(self.tank, self.x, self.y, enemy.x, enemy.y, self.sense, 0.0)
        turn, drive = prediction.orders_toward(self.tank.heading, wanted)
        self.set_turn(math.degrees(turn))
        self.set_drive(drive)

    def attack(self, track: tracking.Track) -> None:
        wave, enemy = self.shot[0], tracking.latest(track)
        waves.start_wave(wave, self.time + 1, self.x, self.y, POWER, enemy)
        if self.gun_left == 0 and not targets.endangers_teammate(
            self.picture[0], self.tank, wave.speed, wave.distance
        ):
            self.set_shot(POWER)
        factor = prediction.coasting_factor(wave, self.tank, enemy, track.seen, enemy.turn_rate)
        self.set_gun(wrap(math.degrees(waves.heading_of_factor(wave, factor)) - self.gun_heading))
