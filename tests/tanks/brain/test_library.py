"""The brain's library against the engine's hidden truth."""

import functools
import math

import numpy as np
import pytest

from counterplay.tanks.bots import AdvancedRobot, kept
from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.brain import waves
from counterplay.tanks.brain.ledger import Picture, observe
from counterplay.tanks.brain.prediction import drive_on
from counterplay.tanks.brain.shadows import shadow_on
from counterplay.tanks.brain.targets import choose_target, endangers_teammate, turn_radar
from counterplay.tanks.brain.tracking import Pose, follow, latest, pose_at
from counterplay.tanks.engine.geometry import direction_of, relative_angle
from counterplay.tanks.engine.orders import order_drive, order_gun, order_turn
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import ENDED_AT_BULLET, ENDED_AT_TANK, ENDED_AT_WALL, Tank
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.logged import Logger

ROUNDS = 40


class Bookkeeper(AdvancedRobot):
    """Drives into walls and tanks, fires every power, and at times idles until the penalty comes."""

    picture = kept(np.zeros(1, Picture.dtype))
    found = kept(np.zeros((8000, 5)))
    count: int = kept(0)
    worst_forecast = kept(0.0)
    crashes = kept(0)

    async def run(self):
        self.free_gun()
        self.free_radar()
        drive, turn = 0.0, 0.0
        while True:
            tank, enemy = self.tank, 1 - self.tank.number
            observe(self.picture[0], tank)
            turn_radar(self.picture[0], tank, choose_target(self.picture[0], tank, -1), -1)
            track = self.picture[0].tracks[enemy]
            if self.picture[0].shooters >> enemy & 1:
                origin = pose_at(track, track.fired - 1)
                self.found[self.count] = (
                    1.0 * self.round_number,
                    1.0 * track.fired,
                    origin.x,
                    origin.y,
                    track.power,
                )
                self.count += 1
            if self.random() < 0.04:
                drive, turn = 100.0 * (int(3 * self.random()) - 1), 0.2 * self.random() - 0.1
            order_drive(tank, drive)
            order_turn(tank, turn)
            bearing = direction_of(latest(track).x - tank.x, latest(track).y - tank.y)
            order_gun(tank, relative_angle(bearing + 0.3 * self.random() - 0.15 - tank.gun_heading))
            if self.round_number % 8 != 7 or self.time > 500:
                self.set_shot(0.1 if self.random() < 0.3 else 3.3 * self.random())
            x, y, _, _, crash = drive_on(tank, tank.x, tank.y, tank.heading, tank.velocity, turn, drive)
            free = self.energy > 0 and math.hypot(latest(track).x - tank.x, latest(track).y - tank.y) > 80
            await self.wait()
            if free and self.energy > 0 and self.time > 12:
                self.worst_forecast = max(self.worst_forecast, abs(x - self.x) + abs(y - self.y))
                self.crashes += crash > 0


@functools.cache
def duel(opponent):
    arenas = Arenas(
        [[Bookkeeper], [Bookkeeper if opponent == "itself" else find_robot(opponent)]], Conditions()
    )
    logger = Logger(arenas, 5, ROUNDS)
    logger.play(ROUNDS)
    return logger.log(Conditions(), ["a", "b"]), arenas.variables_of(0)[0]


def state_of(log, shot, turn, tank):
    return log.states[log.round_starts[shot["round"]] + turn, tank]


def wave_of(log, shot):
    origin, target = (state_of(log, shot, shot.fired - 1, tank) for tank in (shot.owner, 1 - shot.owner))
    wave, pose = np.zeros(1, waves.Wave.dtype)[0], np.zeros(1, Pose.dtype)[0]
    pose.x, pose.y, pose.travel, pose.ahead_x = target.x, target.y, 1, 1
    waves.start_wave(wave, shot.fired - 1, origin.x, origin.y, shot.power, pose)
    return wave


@pytest.mark.parametrize("opponent", ["itself", "Crazy", "Walls", "RamFire", "SpinBot"])
def test_shots_are_found_with_their_origin_and_power_and_few_are_invented(opponent):
    log, variables = duel(opponent)
    found = {(row[0], row[1]): row[2:] for row in variables.found[: variables.count]}
    # Nobody is left to see a shot of the deciding turn.
    last_turns = np.diff(log.round_starts) - 1
    shots = [s for s in log.shots if s.owner == 1 and s.fired < last_turns[s["round"]]]
    exact = 0
    for shot in shots:
        origin = state_of(log, shot, shot.fired - 1, 1)
        guess = found.pop((shot["round"], shot.fired), np.nan)
        exact += np.allclose(guess, (origin.x, origin.y, shot.power), rtol=0, atol=1e-6)
    assert len(shots) > 100
    assert exact >= 0.995 * len(shots)
    assert len(found) < 0.005 * len(shots)


def test_movement_is_foretold_exactly_through_wall_crashes():
    _, variables = duel("itself")
    assert variables.crashes > 100
    assert variables.worst_forecast < 1e-3  # The game snaps a heading that is very near an axis.


def test_a_bullet_hits_exactly_when_its_angle_is_among_those_that_the_hull_covered():
    log, _ = duel("itself")
    shots = log.shots[np.isin(log.shots["fate"], (ENDED_AT_TANK, ENDED_AT_WALL))][:400]
    for shot in shots:
        wave, low, high = wave_of(log, shot), math.inf, -math.inf
        # A bullet's last step into a wall is not tested against tanks.
        for time in range(wave.time, shot.ended - (shot.fate == ENDED_AT_WALL)):
            target = state_of(log, shot, time, 1 - shot.owner)
            if not waves.has_passed(wave, time, target.x, target.y):
                low, high = waves.cover(wave, time, target.x, target.y, low, high)
        tangent = waves.tangent_of(wave, math.sin(shot.heading), math.cos(shot.heading))
        if wave.distance > 60:
            assert (low <= tangent <= high) == (shot.fate == ENDED_AT_TANK)
    assert 30 < (shots["fate"] == ENDED_AT_TANK).sum() < 370


def test_a_shadow_stops_every_bullet_in_its_inner_arc_half_in_its_outer_and_none_outside():
    log, _ = duel("itself")
    met = {"inner": [], "outer": [], "outside": []}
    for number, theirs in enumerate(log.shots[:2500]):
        for ours in log.shots[max(number - 8, 0) : number + 8]:
            if (ours.owner, theirs.owner, ours["round"]) != (0, 1, theirs["round"]) or min(
                ours.ended, theirs.ended
            ) < 0:
                continue
            wave, own = wave_of(log, theirs), wave_of(log, ours)
            did_meet = ours.fate == ENDED_AT_BULLET and ours.victim == number
            if not did_meet:
                own.ended = min(ours.ended, theirs.ended) - 1
            outer_start, outer_end, inner_start, inner_end = shadow_on(wave, own, ours.heading)
            factor = waves.factor_of_heading(wave, theirs.heading)
            arc = (
                "inner"
                if inner_start < factor < inner_end
                else "outer"
                if outer_start < factor < outer_end
                else "outside"
            )
            met[arc].append(did_meet)
    assert len(met["inner"]) > 10 and all(met["inner"])
    assert 0.3 < np.mean(met["outer"]) < 0.7
    assert len(met["outside"]) > 1000 and not any(met["outside"])


@pytest.mark.parametrize(
    ("mate", "expected"), [((400, 300), True), ((600, 300), False), ((400, 50), False), ((400, 900), False)]
)
def test_only_a_teammate_between_gun_and_target_holds_fire(mate, expected):
    picture, tank = np.zeros(1, Picture.dtype)[0], np.zeros(1, Tank.dtype)[0]
    tank.x, tank.y, tank.field_width, tank.field_height = 400, 100, 1000, 1000
    tank.time, tank.tank_count, tank.teammates = 50, 3, 0b10
    picture.tracks[1].alive = True
    follow(picture.tracks[1], 50, *mate, 0.0, 0.0, 100.0)
    assert endangers_teammate(picture, tank, 14.0, 500.0) == expected
