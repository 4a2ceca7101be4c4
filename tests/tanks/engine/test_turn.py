import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterplay.tanks.conformance.verify import _play_turn, _start
from counterplay.tanks.engine import orders, rules, state
from counterplay.tanks.engine.geometry import back_from_wall, segment_meets_box
from counterplay.tanks.engine.setup import Conditions, configure
from counterplay.tanks.engine.turn import place

STATE = ["x", "y", "heading", "gun_heading", "radar_heading", "velocity", "energy", "heat", "alive"]
ORDERS = [
    orders.order_drive,
    orders.order_turn,
    orders.order_gun,
    orders.order_radar,
    orders.order_speed_cap,
    orders.order_turn_cap,
    orders.order_shot,
]


def new_round(sides, conditions, seed=0):
    battles = np.zeros(1, state.Battle)
    configure(battles[0], conditions, sides)
    battles[0].stream = seed
    _start(battles)
    return battles, battles[0], battles[0].tanks[: len(sides)]


@pytest.mark.parametrize(
    ("power", "reload"), [(0.1, 11), (0.5, 12), (1, 13), (1.5, 14), (2, 14), (2.5, 15), (3, 16)]
)
def test_reload_times_follow_the_floating_point_leftovers(power, reload):
    battles, battle, tanks = new_round([0, 1], Conditions())
    shots = []
    while len(shots) < 2:
        if orders.order_shot(tanks[0], power):
            shots.append(battle.time + 1)
        _play_turn(battles)
    assert shots == [31, 31 + reload]


@pytest.mark.parametrize(
    ("rule_set", "energies", "shots"), [("classic", [200, 100, 100], 107), ("paper", [100] * 3, 100)]
)
def test_paper_rules_have_no_leader_and_100_shells(rule_set, energies, shots):
    battles, battle, tanks = new_round([0, 0, 1], Conditions(rules=rule_set, inactivity_turns=9999))
    assert tanks["energy"].tolist() == energies
    for number, tank in enumerate(tanks):
        place(tank, 100.0 + 200 * number, 300.0, 0.0)
    for _ in range(1200):
        orders.order_shot(tanks[0], 0.1)
        _play_turn(battles)
    assert battle.bullets_fired == shots


@pytest.mark.parametrize("power", [0.1, 3])
def test_ten_tanks_firing_across_the_largest_field_lose_no_bullet(power):
    battles, battle, tanks = new_round(list(range(10)), Conditions(5000, 5000))
    for number, tank in enumerate(tanks):
        place(tank, 20.0 + 60 * number, 600.0 - 60 * number, math.pi / 4)
        tank.energy = 1000
    ended = most = 0
    for _ in range(700):
        for tank in tanks:
            orders.order_shot(tank, power)
        _play_turn(battles)
        ended, most = ended + battle.ended_count, max(most, battle.bullet_count)
        assert battle.bullet_count + ended == battle.bullets_fired
    assert 250 < most <= rules.MAX_BULLETS


def test_by_default_a_tank_backs_out_of_a_corner_as_in_todays_game():
    battles, _, tanks = new_round([0, 1], Conditions())
    heading = math.atan2(-3, -4)
    place(tanks[0], 21.6, 19.6, heading % math.tau)
    place(tanks[1], 400.0, 300.0, 0.0)
    tanks[0].velocity, tanks[0].distance_left = 8.0, 100.0
    _play_turn(battles)
    # It drives to (16.8, 13.2). The bottom wall calls for the longer way back.
    assert (tanks[0].x, tanks[0].y) == pytest.approx((20.4, 18))
    assert back_from_wall(16.8, 13.2, heading, 800, 600) == pytest.approx((20.4, 18))
    assert back_from_wall(30.0, 40.0, heading, 800, 600) == (30, 40)


def test_bullets_that_meet_tell_each_owner_of_the_other():
    battles, battle, tanks = new_round([0, 1], Conditions())
    place(tanks[0], 100.0, 300.0, math.pi / 2)
    place(tanks[1], 278.5, 184.5, 0.0)
    tanks["heat"] = 0
    orders.order_shot(tanks[0], 1.0)
    orders.order_shot(tanks[1], 3.0)
    battle.scripted, battle.script.bullet_serials[:2] = True, (0, 1)
    while not tanks[0].event_count:
        _play_turn(battles)
    fields = ["kind", "other", "power", "x", "y", "heading", "velocity"]
    first, second = (tank.events[fields][0].tolist() for tank in tanks)
    # They cross halfway through their eleventh steps, and each is put back at the start of that step.
    assert first == pytest.approx((state.BULLET_HIT_BULLET, 1, 1, 278.5, 294.5, 0, 11))
    assert second == pytest.approx((state.BULLET_HIT_BULLET, 0, 3, 270, 300, math.pi / 2, 17))


@pytest.mark.parametrize("seed", range(3))
def test_skipping_quiet_bullets_and_distant_tanks_changes_nothing(seed):
    """One battle has its shortcuts cancelled before every turn, so it tests every pair in full."""
    random = np.random.default_rng(seed)
    both = [new_round([0, 0, 1, 1, 2, 3], Conditions(600, 500), seed) for _ in range(2)]
    thorough, fates = both[1][1], set()
    for _ in range(700):
        wishes, move_ranks = random.uniform(-1, 1, (6, 4)), random.permutation(10)
        serials = random.permutation(thorough.bullets_fired + 6)
        thorough.apart_until = 0
        for field, value in (
            ("check_time", 0),
            ("wall_time", 0),
            ("crossing_from", 0),
            ("crossing_until", 10**6),
        ):
            thorough.bullets[field] = value
        boxes = both[0][2][["box_x", "box_y"]].tolist()
        for battles, battle, tanks in both:
            battle.scripted, battle.script.move_ranks = True, move_ranks
            battle.script.bullet_serials[: len(serials)] = serials
            for tank, (drive, turn, gun, power) in zip(tanks, wishes, strict=True):
                orders.order_drive(tank, 300 * drive + 250)
                orders.order_turn(tank, turn)
                orders.order_gun(tank, gun)
                orders.order_shot(tank, power)
            _play_turn(battles)
        assert both[0][2][STATE].tolist() == both[1][2][STATE].tolist()
        assert both[0][1].bullet_count == thorough.bullet_count
        for bullet in thorough.bullets[: thorough.bullet_count]:
            for number in np.flatnonzero(both[0][2]["alive"]):
                gap = np.subtract(boxes[number], (bullet.last_x, bullet.last_y))
                assert number == bullet.owner or not segment_meets_box(bullet.step_x, bullet.step_y, *gap)
        fates |= set(thorough.bullets[thorough.bullet_count :][: thorough.ended_count]["fate"])
    assert fates == {state.ENDED_AT_WALL, state.ENDED_AT_TANK, state.ENDED_AT_BULLET}


@settings(max_examples=25)
@given(
    sides=st.lists(st.integers(0, 3), min_size=1, max_size=9).map(lambda sides: [*sorted(sides), 4]),
    seed=st.integers(0, 2**32),
    calls=st.lists(
        st.tuples(st.integers(0, 9), st.sampled_from(ORDERS), st.floats()), min_size=20, max_size=60
    ),
)
def test_any_orders_leave_the_battle_sound(sides, seed, calls):
    battles, battle, tanks = new_round(sides, Conditions(400, 400), seed)
    for number, order, value in calls:
        order(tanks[number % len(tanks)], value)
        for _ in range(3):
            before = tanks["energy"].sum() + 3 * battle.bullets[: battle.bullet_count]["power"].sum()
            gain = 3 * tanks["shot_power"].sum()
            _play_turn(battles)
            assert tanks["energy"].sum() <= before + gain + 1e-9
        for name, low, high in [
            ("x", 18, 382),
            ("y", 18, 382),
            ("velocity", -8, 8),
            ("energy", 0, 1000),
            ("heat", 0, 3),
        ]:
            assert ((tanks[name] >= low - 1e-9) & (tanks[name] <= high + 1e-9)).all(), name
        for name in ("heading", "gun_heading", "radar_heading"):
            assert ((tanks[name] >= 0) & (tanks[name] <= math.tau)).all(), name
        assert (tanks["others"][tanks["alive"]] == tanks["alive"].sum() - 1).all()
