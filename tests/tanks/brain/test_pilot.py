import math

import numpy as np
import pytest

from counterplay.core.errors import InputError
from counterplay.learn.network import initial_parameters
from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.brain.pilot import state
from counterplay.tanks.brain.pilot.policy import Controls, Policy
from counterplay.tanks.brain.pilot.scripted import scripted_policy
from counterplay.tanks.brain.tracking import latest
from counterplay.tanks.engine import orders
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import REPORT, SCAN
from counterplay.tanks.engine.turn import place
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.match import play_match
from counterplay.tanks.play.sides import Side
from counterplay.tanks.play.stepping import Stepper
from counterplay.training.run import spec_of

DUCK = find_robot("SittingDuck")


def fixed_policy(level, *action, period=1):
    controls = Controls(level, period, remembers=True)
    parameters = {"w0": np.zeros((controls.observation_size, controls.output_size)), "b0": np.array(action)}
    if level == "tactical":
        parameters["b0"] = np.concatenate(
            [100 * np.eye(n)[a] for n, a in zip(controls.choices, action, strict=True)]
        )
    else:
        parameters["log_std"] = np.full(5, -80.0)
    return Policy(parameters, controls)


STILL = fixed_policy("tactical", state.STOP, 0, 0, 0)
BLIND = fixed_policy("raw", 0, 0, 0, 0, -1)


def staged(sides, *places):
    stepper = Stepper(Arenas(sides, Conditions(5000, 5000)), 0, 1)
    stepper.begin_round()
    for tank, position in zip(stepper.arena.battle.tanks, places, strict=False):
        place(tank, *map(float, position))
    return stepper


def observations(stepper, turns, each_turn=lambda battle: None):
    seen = []
    for _ in range(turns):
        each_turn(stepper.arena.battle)
        stepper.play_turn()
        seen.append(stepper.arena.pilots[0].observation.vector.copy())
    return np.array(seen)


def test_a_held_order_is_spread_over_its_period():
    def headings(level):
        stepper = staged([[fixed_policy(level, 1, 0, 0.5, 0, -1, period=4)], [DUCK]], (1000, 1000, 0))
        tank = stepper.arena.battle.tanks[0]
        seen = []
        observations(stepper, 13, lambda _: seen.append(np.degrees(tank.gun_heading)))
        return np.diff(seen).tolist(), tank.velocity

    for level, turns in (("raw", [10] * 12), ("held", [20, 20, 0, 0] * 3)):
        assert headings(level) == (pytest.approx(turns), 8)


def test_an_enemy_out_of_range_leaves_no_mark():
    def view(enemy):
        return observations(staged([[STILL], [DUCK]], (1000, 1000, 0), enemy), 30)

    assert np.array_equal(view((2400, 1000, 0)), view((4000, 3000, 2)))
    assert not np.array_equal(view((2400, 1000, 0)), view((2000, 1000, 0)))


def test_an_enemy_in_range_leaves_no_mark_until_the_radar_sweeps_it():
    sweeping = fixed_policy("raw", 0, 0, 0, 0.2, -1)  # 9 degrees a turn, clockwise from north

    def view(enemy):
        return observations(staged([[sweeping], [DUCK]], (1000, 1000, 0), enemy), 40)

    nobody = view((4000, 4000, 0))
    for enemy, bearing in (((1300, 700, 1), 135), ((500, 1000, 2), 270)):
        first_difference = np.flatnonzero((view(enemy) != nobody).any(axis=1))[0]
        assert first_difference == bearing // 9


def test_an_enemy_bullet_cannot_be_seen_until_it_hits():
    def view(gun_heading):
        stepper = staged([[STILL], [DUCK]], (1000, 1000, 0), (1000, 1600, 0))
        stepper.arena.battle.tanks[1].gun_heading = gun_heading
        return observations(
            stepper, 95, lambda battle: battle.time == 30 and orders.order_shot(battle.tanks[1], 3.0)
        )

    at_us, away = view(math.pi), view(0.0)
    hit_turn = 30 + math.ceil((600 - 18) / 11)
    assert np.flatnonzero((at_us != away).any(axis=1))[0] == hit_turn


@pytest.mark.parametrize("power", [0.1, 2.0])
def test_a_shot_starts_a_wave_where_a_moving_tank_fired_it(power):
    stepper = staged([[STILL], [DUCK]], (1000, 1000, 0), (1000, 1600, 1))
    enemy = stepper.arena.battle.tanks[1]
    orders.order_drive(enemy, 1000.0)
    observations(stepper, 30)
    origin = enemy.x, enemy.y
    orders.order_shot(enemy, power)
    observations(stepper, 5)
    wave = stepper.arena.pilots[0].incoming[0]
    assert (wave.time, wave.x, wave.y, wave.power) == pytest.approx((30, *origin, power))


def test_a_crash_into_a_wall_is_not_taken_for_a_shot():
    stepper = staged([[STILL], [BLIND]], (500, 500, 0), (400, 1000, 1.5 * math.pi))
    stepper.arena.networks[1].layers = 0
    enemy = stepper.arena.battle.tanks[1]
    orders.order_drive(enemy, 1000.0)
    observations(stepper, 60)
    assert (enemy.energy, stepper.arena.pilots[0].incoming_count) == (97, 0)


def test_a_pilot_that_joins_a_battle_late_still_finds_shots():
    stepper = Stepper(Arenas([[DUCK], [find_robot("TrackFire")]], Conditions()), 0, 2)
    stepper.begin_round()
    stepper.arenas.change_side(0, [STILL])
    stepper.begin_round()
    observations(stepper, 100)
    assert stepper.arena.pilots[0].incoming_count == stepper.arena.battle.bullets_fired > 2


def test_a_teammates_scan_arrives_one_turn_later():
    stepper = staged([[BLIND, STILL], [DUCK]], (500, 500, 0), (3000, 3000, 0), (3500, 2900, 0))
    first = {}
    for _ in range(12):
        stepper.play_turn()
        for tank in stepper.arena.battle.tanks[:2]:
            for event in tank.events[: tank.event_count]:
                if event.other == 2:
                    first.setdefault((tank.number, event.kind), tank.time)
    assert first == {(1, SCAN): 3, (0, REPORT): 4}
    track = stepper.arena.pilots[0].picture.tracks[2]
    assert (latest(track).x, latest(track).y, track.seen) == (3500, 2900, 11)


def test_the_gun_holds_its_fire_while_a_teammate_is_in_the_way():
    def shots(mate):
        shooter = fixed_policy("tactical", state.STOP, 0, state.HEAD_ON, 1)
        stepper = staged([[shooter, STILL], [DUCK]], (1000, 1000, 0), mate, (1000, 1600, 0))
        observations(stepper, 60)
        return stepper.arena.battle.bullets_fired

    assert (shots((1010, 1300, 0)), shots((1200, 1300, 0))) == (0, 3)


def test_memory_finds_the_aim_that_suits_an_opponent_and_lasts_one_battle():
    shooter = fixed_policy("tactical", 2, 0, state.HEAD_ON, 1)
    arenas = Arenas([[shooter], [find_robot("SpinBot")]], Conditions())
    stepper = Stepper(arenas, 1, 2)
    stepper.begin_round()
    observations(stepper, 600)
    profile = stepper.arena.pilots[0].profiles[1]
    assert profile.aim_success.argmax() == state.CIRCULAR
    assert profile.speed == pytest.approx(5, abs=0.7)
    stepper.begin_round()
    assert profile.aims_tried > 10
    Stepper(arenas, 2, 2).begin_round()
    assert profile.aims_tried == 0


@pytest.mark.parametrize("level", ["tactical", "raw"])
def test_the_scripted_policy_beats_an_untrained_one(level):
    controls = Controls(level)
    untrained = Policy(initial_parameters(spec_of(controls)), controls)
    sides = [Side("scripted", [[scripted_policy(controls)]]), Side("untrained", [[untrained]])]
    assert play_match(sides, Conditions(), 40).sides[0].score_share > 0.7


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"w0": np.zeros((3, 64))}, "Layer 0"),
        ({"b1": np.full(64, np.nan)}, "NaN"),
        ({"w2": np.zeros((64, 3)), "b2": np.zeros(3)}, "outputs"),
    ],
)
def test_unfit_weights_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        Arenas([[Policy(initial_parameters(spec_of(Controls())) | change, Controls())], [DUCK]], Conditions())
