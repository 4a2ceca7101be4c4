"""The enemy's waves: found from drops in its energy, and weighed by where its earlier bullets struck."""

import math

import numpy as np

from counterplay.tanks.bots.programs.surfer_memory import (
    BINS,
    Memory,
    SurferWave,
    blur,
    launch,
    place_of,
    recall,
    remember,
)
from counterplay.tanks.bots.programs.surfer_radar import Watcher
from counterplay.tanks.bots.robot import Event, kept
from counterplay.tanks.brain.prediction import coasting_factor
from counterplay.tanks.brain.targets import is_nearest_prey
from counterplay.tanks.brain.tracking import expected_at, pose_at
from counterplay.tanks.brain.waves import (
    factor_of_heading,
    gap_to,
    guess_factor,
    start_wave,
)
from counterplay.tanks.engine.rules import MAX_TANKS, bullet_damage, bullet_speed
from counterplay.tanks.engine.state import NOBODY

ENEMY_WAVES = 16
EXPECTED = ENEMY_WAVES - 1  # the place of a wave that has not been fired yet
HEAD_ON_AIM, LINEAR_AIM, CIRCULAR_AIM = range(3)

DANGER_TOLERANCE = 0.47
DANGER_BLUR = 1.7
SIMPLE_AIM_WEIGHT = 0.97
SIMPLE_AIM_STEP = 0.39
RANDOM_AIM_WEIGHT = 0.2
BYSTANDER_WEIGHT = 0.35
EXPECTING_RANGE = 360.0
FLATTENER_WEIGHT = 2.2
FLATTENER_TOLERANCE = 0.2
FLATTENER_FROM = 4  # hits taken


class WaveReader(Watcher):
    enemy_waves = np.zeros(ENEMY_WAVES, SurferWave.dtype)
    waves_found: int = 0
    # For each wave, the danger summed up to each bin. The last is 0 until the wave is weighed.
    dangers = kept(np.zeros((ENEMY_WAVES, BINS + 1)))
    hit_history = kept(np.zeros(1, Memory.dtype))
    visits = kept(np.zeros(1, Memory.dtype))  # for the flattener: where it was as waves passed
    visit_density = np.zeros(BINS)
    simple_aims = kept(np.tile([0.6, 0.15, 0.15], (MAX_TANKS, 1)))  # how often each explained a hit

    def find_waves(self) -> None:
        for other in range(self.tank.tank_count):
            if other != self.tank.number and self.picture[0].shooters >> other & 1 == 1:
                self.enemy_waves[EXPECTED].flying &= self.enemy_waves[EXPECTED].enemy != other
                self.waves_found += 1
                self.add_wave(self.waves_found % EXPECTED, other, self.track(other).fired)

    def expect_shot(self) -> None:
        """Close up, there is no time to wait for the drop in energy. An enemy fires as soon as it can."""
        wave, track = self.enemy_waves[EXPECTED], self.track(self.target)
        wave.flying &= self.time <= wave.time + 2
        if (
            track.shots > 0
            and track.reloaded == self.time + 2
            and self.distance_to(self.target) < EXPECTING_RANGE
        ):
            self.add_wave(EXPECTED, self.target, track.reloaded)

    def add_wave(self, index: int, enemy: int, fired: int) -> None:
        tank, wave, track = self.tank, self.enemy_waves[index], self.track(enemy)
        own = pose_at(self.track(tank.number), fired - 2)
        x, y = expected_at(track, fired - 1, tank)
        start_wave(wave, fired - 1, x, y, track.power, own)
        wave.enemy = enemy
        launch(wave, tank, own, fired - 2)
        wave.chosen = coasting_factor(wave, tank, own, fired - 2, 0.0)
        is_prey = is_nearest_prey(self.picture[0], tank, enemy)
        wave.damage = bullet_damage(track.power) * (1.0 if is_prey else BYSTANDER_WEIGHT)
        self.dangers[index, BINS] = 0.0
        self.must_plan |= self.enemies < 3

    def learn_from_hit(self, event: Event) -> None:
        found, least = NOBODY, 80.0
        for index in range(ENEMY_WAVES):
            wave = self.enemy_waves[index]
            self.dangers[index, BINS] = 0.0
            same_speed = abs(wave.speed - bullet_speed(event.power)) < 1
            if index != EXPECTED and wave.enemy == event.other and same_speed:
                gap = abs(gap_to(wave, self.time, self.x, self.y))
                if gap < least:
                    found, least = index, gap
        if found == NOBODY:
            return
        wave = self.enemy_waves[found]
        wave.flying, self.must_plan = False, True
        factor = factor_of_heading(wave, math.radians(event.heading))
        if abs(factor - guess_factor(wave, self.x, self.y)) > 1:
            return
        remember(self.hit_history[0], wave, factor)
        for aim in range(3):
            fit = 1 / (1 + ((factor - _simple_aim(wave, aim)) / 0.1) ** 2)
            self.simple_aims[wave.enemy, aim] += SIMPLE_AIM_STEP * (fit - self.simple_aims[wave.enemy, aim])

    def let_pass(self, index: int) -> None:
        wave = self.enemy_waves[index]
        wave.flying = False
        remember(self.visits[0], wave, guess_factor(wave, self.x, self.y))

    def weigh(self, index: int) -> None:
        wave, danger = self.enemy_waves[index], self.dangers[index]
        if danger[BINS] > 0:
            return
        recall(self.hit_history[0], wave, DANGER_TOLERANCE, danger)
        for aim in range(3):
            weight = SIMPLE_AIM_WEIGHT * self.simple_aims[wave.enemy, aim]
            danger[int(place_of(_simple_aim(wave, aim)))] += weight
        if self.hit_history[0].count >= FLATTENER_FROM:
            # A gun that keeps hitting may be learning, and aim where Surfer usually goes.
            recall(self.visits[0], wave, FLATTENER_TOLERANCE, self.visit_density)
            for place in range(BINS):
                danger[place] += FLATTENER_WEIGHT * self.visit_density[place]
        blur(danger, DANGER_BLUR)
        total = 0.0
        for place in range(BINS):
            danger[place], total = total, total + danger[place] + RANDOM_AIM_WEIGHT / BINS
        danger[BINS] = total

    def danger_between(self, index: int, low: float, high: float) -> float:
        """The chance that a weighed wave's bullet lies between two guess factors."""
        return (self.danger_below(index, high) - self.danger_below(index, low)) / self.dangers[index, BINS]

    def danger_below(self, index: int, factor: float) -> float:
        place = place_of(factor)
        whole = int(place)
        below = self.dangers[index, whole]
        return below + (place - whole) * (self.dangers[index, whole + 1] - below)


def _simple_aim(wave: SurferWave, aim: int) -> float:
    return 0.0 if aim == HEAD_ON_AIM else wave.chosen if aim == LINEAR_AIM else wave.circular
