"""The enemy's waves: found from drops in its energy, and weighed by where its earlier bullets struck."""

import math

import numpy as np

from counterplay.core.compiling import Record
from counterplay.tanks.bots.programs.surfer_memory import (
    BINS,
    MEMORY,
    WAVE,
    blur,
    factor_of,
    launch,
    place_of,
    recall,
    remember,
)
from counterplay.tanks.bots.programs.surfer_radar import TRACK, Watcher, expected_at, follow
from counterplay.tanks.bots.robot import Event, kept
from counterplay.tanks.brain.pilot.state import LINEAR
from counterplay.tanks.brain.pilot.waves import aim_heading, gap_to, guess_factor, length
from counterplay.tanks.engine.rules import (
    COOLING_RATE,
    HALF_BOX,
    MAX_POWER,
    MAX_TANKS,
    MIN_POWER,
    TOP_SPEED,
    bullet_damage,
    bullet_speed,
)
from counterplay.tanks.engine.state import NOBODY

ENEMY_WAVES = 16
EXPECTED = ENEMY_WAVES - 1  # the place of a wave that has not been fired yet
HISTORY = 16
HEAD_ON_AIM, LINEAR_AIM, CIRCULAR_AIM = range(3)

DANGER_TOLERANCE = 0.47
DANGER_BLUR = 1.7
SIMPLE_AIM_WEIGHT = 0.97
SIMPLE_AIM_STEP = 0.39
RANDOM_AIM_WEIGHT = 0.2
BYSTANDER_WEIGHT = 0.35
EXPECTING_RANGE = 360.0
HABIT_WEIGHT = 2.2
HABIT_TOLERANCE = 0.2
HABITS_MATTER_FROM = 4  # hits taken


class WaveReader(Watcher):
    history = np.zeros(HISTORY, TRACK)  # its own last turns
    enemy_waves = np.zeros(ENEMY_WAVES, WAVE)
    waves_found: int = 0
    # For each wave, the danger summed up to each bin. The last is 0 until the wave is weighed.
    dangers = kept(np.zeros((ENEMY_WAVES, BINS + 1)))
    wounds = kept(np.zeros(1, MEMORY))
    habits = kept(np.zeros(1, MEMORY))  # where it was itself as waves passed
    habit_density = np.zeros(BINS)
    simple_aims = kept(np.tile([0.6, 0.15, 0.15], (MAX_TANKS, 1)))  # how often each explained a hit
    must_plan = True

    def note_self(self) -> None:
        tank, own = self.tank, self.history[self.time % HISTORY]
        self.history[self.time % HISTORY] = self.history[(self.time - 1) % HISTORY]
        follow(own, self.time, tank.x, tank.y, tank.heading, tank.velocity)

    def sight(self, event: Event, time: int) -> None:
        track = self.tracks[event.other]
        if track.dead or (track.known and track.seen >= time):
            return
        if not track.known:
            self.must_plan = True
        elif not self.is_teammate(event.other):
            drop = track.energy - event.energy
            if event.velocity == 0 and abs(track.velocity) > 2 and self.is_at_wall(event.x, event.y):
                crash = min(abs(track.velocity) + 1, TOP_SPEED) / 2 - 1
                drop -= crash if drop > crash - 0.51 else 0.0
            if MIN_POWER - 0.01 < drop < MAX_POWER + 0.01 and time >= track.reloaded:
                self.note_shot(event, time, drop)
        follow(track, time, event.x, event.y, math.radians(event.heading), event.velocity)
        track.energy = event.energy

    def is_at_wall(self, x: float, y: float) -> bool:
        return min(x, y, self.field_width - x, self.field_height - y) < HALF_BOX + 0.01

    def note_shot(self, event: Event, time: int, power: float) -> None:
        track = self.tracks[event.other]
        earliest = max(track.seen + 1, track.reloaded)
        fired = max((earliest + time) // 2, self.time - HISTORY + 3)
        track.power, track.reloaded = power, earliest + math.ceil((1 + power / 5) / COOLING_RATE - 1e-6)
        share = (fired - 1 - track.seen) / (time - track.seen)
        x, y = track.x + share * (event.x - track.x), track.y + share * (event.y - track.y)
        self.enemy_waves[EXPECTED].flying &= self.enemy_waves[EXPECTED].enemy != event.other
        self.waves_found += 1
        self.add_wave(self.waves_found % EXPECTED, event.other, fired, x, y)

    def expect_shot(self) -> None:
        """Close up, there is no time to wait for the drop in energy. An enemy fires as soon as it can."""
        wave, track = self.enemy_waves[EXPECTED], self.tracks[self.target]
        wave.flying &= self.time <= wave.time + 2
        if track.reloaded == self.time + 2 and self.distance_to(self.target) < EXPECTING_RANGE:
            x, y = expected_at(track, self.time + 1)
            self.add_wave(EXPECTED, self.target, track.reloaded, x, y)

    def add_wave(self, index: int, enemy: int, fired: int, x: float, y: float) -> None:
        power = self.tracks[enemy].power
        wave, own = self.enemy_waves[index], self.history[(fired - 2) % HISTORY]
        wave.enemy, wave.time = enemy, fired - 1
        launch(wave, self.tank, x, y, bullet_speed(power), own)
        wave.chosen = factor_of(wave, aim_heading(wave, self.tank, own, LINEAR, 0.0))
        wave.damage = bullet_damage(power) * (1.0 if self.is_nearest_to(enemy) else BYSTANDER_WEIGHT)
        self.dangers[index, BINS] = 0.0
        self.must_plan |= self.enemies < 3

    def is_nearest_to(self, enemy: int) -> bool:
        shooter, distance = self.tracks[enemy], self.distance_to(enemy)
        for other in range(self.tank.tank_count):
            track = self.tracks[other]
            is_prey = track.known and other != enemy and (self.tank.teammates == 0 or self.is_teammate(other))
            if is_prey and length(track.x - shooter.x, track.y - shooter.y) < 0.8 * distance:
                return False
        return True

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
        factor = factor_of(wave, math.radians(event.heading))
        if abs(factor - guess_factor(wave, self.x, self.y)) > 1:
            return
        remember(self.wounds[0], wave, factor)
        for aim in range(3):
            fit = 1 / (1 + ((factor - _simple_aim(wave, aim)) / 0.1) ** 2)
            self.simple_aims[wave.enemy, aim] += SIMPLE_AIM_STEP * (fit - self.simple_aims[wave.enemy, aim])

    def let_pass(self, index: int) -> None:
        wave = self.enemy_waves[index]
        wave.flying = False
        remember(self.habits[0], wave, guess_factor(wave, self.x, self.y))

    def weigh(self, index: int) -> None:
        wave, danger = self.enemy_waves[index], self.dangers[index]
        if danger[BINS] > 0:
            return
        recall(self.wounds[0], wave, DANGER_TOLERANCE, danger)
        for aim in range(3):
            weight = SIMPLE_AIM_WEIGHT * self.simple_aims[wave.enemy, aim]
            danger[int(place_of(_simple_aim(wave, aim)))] += weight
        if self.wounds[0].count >= HABITS_MATTER_FROM:
            # A gun that keeps hitting may be learning, and aim where Surfer usually goes.
            recall(self.habits[0], wave, HABIT_TOLERANCE, self.habit_density)
            for place in range(BINS):
                danger[place] += HABIT_WEIGHT * self.habit_density[place]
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


def _simple_aim(wave: Record, aim: int) -> float:
    return 0.0 if aim == HEAD_ON_AIM else wave.chosen if aim == LINEAR_AIM else wave.circular
