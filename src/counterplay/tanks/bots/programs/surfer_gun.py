"""Surfer's gun: it aims at the likeliest guess factor, or along a circle where that hits more often."""

import math

import numpy as np

from counterplay.tanks.bots.programs.surfer_memory import (
    BINS,
    BINS_PER_FACTOR,
    WIDEST_FACTOR,
    Memory,
    SurferWave,
    blur,
    launch,
    recall,
    remember,
)
from counterplay.tanks.bots.programs.surfer_radar import Watcher
from counterplay.tanks.bots.robot import kept
from counterplay.tanks.brain.targets import endangers_teammate
from counterplay.tanks.brain.tracking import expected_at, is_known, latest
from counterplay.tanks.brain.waves import (
    gap_to,
    guess_factor,
    length,
    start_wave,
)
from counterplay.tanks.engine import orders
from counterplay.tanks.engine.geometry import (
    direction_of,
    relative_angle,
)
from counterplay.tanks.engine.rules import (
    COOLING_RATE,
    GUN_RATE,
    HALF_BOX,
    MAX_POWER,
    MAX_TANKS,
    MIN_POWER,
    PAPER_SHELLS,
    TOP_SPEED,
    bullet_speed,
    clamp,
)
from counterplay.tanks.engine.state import NOBODY

OWN_WAVES = 16
PRACTICE_PERIOD = 6  # turns between waves that carry no bullet
GUN_TOLERANCE = 0.088
GUN_BLUR = 0.62
USUAL_POWER = 1.6
POINT_BLANK = 200.0
SURE_HIT_RATE = 0.45
RESERVE_SHARE = 0.04  # of its energy, the most that it puts in a long shot
RATING_STEP = 0.05
SCARCE_SHELLS_RANGE = 750.0


class Gunner(Watcher):
    own_waves = np.zeros(OWN_WAVES, SurferWave.dtype)
    waves_launched: int = 0
    last_launch: int = 0
    sightings = kept(np.zeros(1, Memory.dtype))
    density = np.zeros(BINS)
    memory_hit_rate = kept(np.zeros(MAX_TANKS))
    circular_hit_rate = kept(np.full(MAX_TANKS, 0.15))
    lead = 0.0  # the angle from the target to where the last shot went
    aimed_power = 0.0  # above 0 if the gun was brought to bear for this turn

    def work_gun(self) -> None:
        tank = self.tank
        self.land_own_waves()
        fired = self.aimed_power > 0 and self.line_is_clear() and self.set_shot(self.aimed_power)
        self.aimed_power = 0.0
        if self.target == NOBODY:
            return
        track = self.track(self.target)
        x, y = tank.x + tank.velocity * tank.ahead_x, tank.y + tank.velocity * tank.ahead_y
        heading = direction_of(latest(track).x - x, latest(track).y - y) + self.lead
        fresh = self.time - track.seen < (3 if self.enemies < 3 else 9)
        if fresh and self.heat <= COOLING_RATE and not fired and self.worth_a_shot():
            power = self.choose_power()
            heading = self.aim(self.new_wave(x, y, power))
            if abs(relative_angle(heading - tank.gun_heading)) < GUN_RATE:
                self.aimed_power = power
        elif fresh and self.time - self.last_launch >= PRACTICE_PERIOD and self.shells > 0:
            self.new_wave(x, y, self.choose_power())
        orders.order_gun(tank, relative_angle(heading - tank.gun_heading))

    def worth_a_shot(self) -> bool:
        in_range = self.shells > PAPER_SHELLS or self.distance_to(self.target) < SCARCE_SHELLS_RANGE
        return self.shells > 0 and self.energy > 2 * MIN_POWER and (in_range or self.time % 64 == 0)

    def choose_power(self) -> float:
        hit_rate = max(self.memory_hit_rate[self.target], self.circular_hit_rate[self.target])
        if self.distance_to(self.target) < POINT_BLANK or hit_rate > SURE_HIT_RATE:
            power = MAX_POWER
        else:
            power = min(USUAL_POWER, self.energy * RESERVE_SHARE)
        energy = latest(self.track(self.target)).energy
        to_kill = energy / 4 if energy <= 4 else (energy + 2) / 6
        return clamp(min(power, to_kill + 0.01, self.energy - MIN_POWER), MIN_POWER, MAX_POWER)

    def new_wave(self, x: float, y: float, power: float) -> SurferWave:
        # A gun that holds its fire aims on every turn, and those waves take each other's place.
        self.waves_launched += self.time > self.last_launch + 1
        self.last_launch = self.time
        wave = self.own_waves[self.waves_launched % OWN_WAVES]
        track = self.track(self.target)
        start_wave(wave, self.time + 1, x, y, power, latest(track))
        wave.enemy, wave.damage = self.target, 0.0
        launch(wave, self.tank, latest(track), track.seen)
        return wave

    def aim(self, wave: SurferWave) -> float:
        recall(self.sightings[0], wave, GUN_TOLERANCE, self.density)
        half_width = HALF_BOX / (self.distance_to(wave.enemy) * wave.escape_angle + 1.0)
        blur(self.density, GUN_BLUR * half_width * BINS_PER_FACTOR)
        best = BINS // 2
        for place in range(BINS):
            if self.density[place] > self.density[best]:
                best = place
        wave.chosen, wave.damage = (best + 0.5) / BINS_PER_FACTOR - WIDEST_FACTOR, 1.0
        factor = wave.chosen
        if latest(self.track(wave.enemy)).energy == 0:
            factor = 0.0
        elif self.circular_hit_rate[wave.enemy] > self.memory_hit_rate[wave.enemy]:
            factor = wave.circular
        self.lead = factor * wave.side * wave.escape_angle
        return wave.direct + self.lead

    def land_own_waves(self) -> None:
        for index in range(OWN_WAVES):
            wave = self.own_waves[index]
            if not wave.flying or wave.due > self.time:
                continue
            track = self.track(wave.enemy)
            x, y = expected_at(track, self.time, self.tank)
            gap = gap_to(wave, self.time + 1, x, y)
            wave.due = self.time + int(gap / (wave.speed + TOP_SPEED))
            wave.flying = gap > 0 and is_known(track, self.time)
            if gap > 0 or not is_known(track, self.time):
                continue
            factor = guess_factor(wave, x, y)
            remember(self.sightings[0], wave, factor)
            if wave.damage > 0:
                half_width = (HALF_BOX + 4) / (length(x - wave.x, y - wave.y) * wave.escape_angle + 1.0)
                _rate(self.memory_hit_rate, wave.enemy, abs(wave.chosen - factor) < half_width)
                _rate(self.circular_hit_rate, wave.enemy, abs(wave.circular - factor) < half_width)

    def line_is_clear(self) -> bool:
        return not endangers_teammate(self.picture[0], self.tank, bullet_speed(self.aimed_power), math.inf)


def _rate(hit_rates: np.ndarray, enemy: int, hit: bool) -> None:
    hit_rates[enemy] += RATING_STEP * (hit - hit_rates[enemy])
