"""What Surfer knows of each tank, and where it points its radar to keep that fresh."""

import math

import numpy as np

from counterplay.core.compiling import Record
from counterplay.core.records import record
from counterplay.tanks.bots.robot import TeamRobot
from counterplay.tanks.brain.pilot.waves import length
from counterplay.tanks.engine import orders
from counterplay.tanks.engine.geometry import direction_of, relative_angle, unit_vector
from counterplay.tanks.engine.rules import MAX_TANKS, RADAR_RATE
from counterplay.tanks.engine.state import NOBODY

TRACK = record(
    known="?",  # alive, and seen lately
    dead="?",
    seen="i8",
    x="f8",
    y="f8",
    heading="f8",
    ahead_x="f8",
    ahead_y="f8",
    velocity="f8",
    turn_rate="f8",
    speeding_up="f8",
    travel="f8",  # the sign of the last velocity that was not 0
    steady_since="i8",  # when it last braked or stood still
    energy="f8",
    power="f8",  # of its last shot
    reloaded="i8",  # the first turn in which it can fire again
)

LOST_AFTER = 24
SEARCH_PERIOD, SEARCH_TURNS = 48, 8
LOCK_OVERSHOOT = 0.35


def follow(track: Record, time: int, x: float, y: float, heading: float, velocity: float) -> None:
    turns = max(time - track.seen, 1)
    track.turn_rate = relative_angle(heading - track.heading) / turns if track.known else 0.0
    track.speeding_up = (abs(velocity) - abs(track.velocity)) / turns if track.known else 0.0
    if track.speeding_up < 0 or velocity * track.velocity <= 0:
        track.steady_since = time
    if velocity != 0 or not track.known:
        track.travel = math.copysign(1.0, velocity)
    track.known, track.seen, track.x, track.y = True, time, x, y
    track.heading, track.velocity = heading, velocity
    track.ahead_x, track.ahead_y = unit_vector(heading)


def expected_at(track: Record, time: float) -> tuple[float, float]:
    way = track.velocity * (time - track.seen)
    return track.x + way * track.ahead_x, track.y + way * track.ahead_y


class Watcher(TeamRobot):
    """Picks a target, and keeps the radar on one enemy until news of another grows stale."""

    tracks = np.zeros(MAX_TANKS, TRACK)
    target: int = NOBODY
    watched: int = NOBODY
    enemies: int = 0  # the known ones
    missing: int = 0
    patience: int = 0

    def is_known_enemy(self, other: int) -> bool:
        return self.tracks[other].known and not self.is_teammate(other)

    def distance_to(self, other: int) -> float:
        return length(self.tracks[other].x - self.x, self.tracks[other].y - self.y)

    def take_stock(self) -> None:
        target, least = NOBODY, math.inf
        self.enemies, self.missing, self.patience = 0, 0, 2
        for other in range(self.tank.tank_count):
            track = self.tracks[other]
            if other == self.tank.number or track.dead:
                continue
            track.known &= self.time - track.seen < LOST_AFTER
            if self.is_teammate(other):
                # One of a pair waits longer, so that they settle on different enemies.
                if track.known and other < self.tank.number:
                    self.patience = 6
            elif track.known:
                self.enemies += 1
                effort = (self.distance_to(other) + track.energy) * (0.85 if other == self.target else 1.0)
                if effort < least:
                    target, least = other, effort
            else:
                self.missing += 1
        self.target = target

    def turn_radar(self) -> None:
        tank = self.tank
        searching = self.missing > 0 and self.time % SEARCH_PERIOD < SEARCH_TURNS
        if self.target == NOBODY or searching:
            orders.order_radar(tank, 2 * RADAR_RATE)
            return
        self.choose_watched()
        track = self.tracks[self.watched]
        if self.time - track.seen > 10:
            orders.order_radar(tank, 2 * RADAR_RATE)
            return
        off = relative_angle(direction_of(track.x - tank.x, track.y - tank.y) - tank.radar_heading)
        orders.order_radar(tank, off + math.copysign(LOCK_OVERSHOOT, off))

    def choose_watched(self) -> None:
        about_to_aim = self.heat < 0.45 and self.time - self.tracks[self.target].seen > 1 and self.enemies < 3
        if self.watched == NOBODY or not self.tracks[self.watched].known or about_to_aim:
            self.watched = self.target
        elif self.enemies > 1 and self.tracks[self.watched].seen >= self.time - 1:
            oldest = self.time - self.patience
            for other in range(self.tank.tank_count):
                if self.is_known_enemy(other) and self.tracks[other].seen < oldest:
                    self.watched, oldest = other, self.tracks[other].seen
