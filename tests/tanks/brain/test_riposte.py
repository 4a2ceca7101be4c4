import numpy as np
import pytest

from counterplay import battle
from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.bots.programs.riposte import riposte_with
from counterplay.tanks.brain.riposte import style
from counterplay.tanks.brain.riposte.weights import load_weights
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import ENDED_AT_BULLET, ENDED_AT_TANK
from counterplay.tanks.play.match import play_logged
from counterplay.tanks.play.sides import Side


def variant(**changes):
    return riposte_with(load_weights(), **{"effort": 8, "shields": False} | changes)


def logged(own, enemy, rounds):
    return play_logged([Side("own", [own]), Side("enemy", [enemy])], Conditions(), rounds, seed=1)[0]


def share_of_fate(log, owner, fate):
    return (log.shots["fate"][log.shots["owner"] == owner] == fate).mean()


@pytest.mark.parametrize(
    ("sides", "options", "least"),
    [
        (("Riposte", "Walls"), {}, 0.95),
        (("Riposte", "Surfer"), {}, 0.7),
        (("Riposte:2", "Crazy:2"), {"rules": "paper", "field": "1200x1200"}, 0.9),
        (("Riposte", "SpinBot"), {"field": "5000x400"}, 0.9),
        (("Riposte", "SittingDuck"), {"field": "4000x4000"}, 0.9),
        (("Riposte", "Walls", "Crazy", "SpinBot", "Fire", "Tracker"), {"field": "1000x1000"}, 0.25),
    ],
)
def test_it_wins_duels_team_battles_and_melees(sides, options, least):
    assert battle(*sides, rounds=4, threads=1, **options).sides[0].score_share > least


def test_it_keeps_nothing_between_battles():
    sides = variant(), variant(power=2.0)
    alone, together = (battle(*sides, rounds=8, battle_rounds=1, threads=threads) for threads in (2, 1))
    np.testing.assert_array_equal(alone.tally, together.tally)


def test_adapting_learns_where_a_regular_mover_will_be():
    adapting, fixed = (
        logged([variant(adapts=on, power=1.0)], [find_robot("Walls")], 8) for on in (True, False)
    )
    assert share_of_fate(adapting, 0, ENDED_AT_TANK) > 1.3 * share_of_fate(fixed, 0, ENDED_AT_TANK)


def test_it_shoots_down_an_exact_gun_and_gives_that_up_against_one_with_jitter():
    exact = logged([variant(shields=True)], [variant(aim=style.HEAD_ON, power=2.0)], 2)
    jittery = logged([variant(shields=True)], [variant(power=2.0)], 2)
    assert share_of_fate(exact, 1, ENDED_AT_BULLET) > 0.9
    assert share_of_fate(jittery, 1, ENDED_AT_BULLET) < 0.4
    assert share_of_fate(jittery, 1, ENDED_AT_TANK) < 0.2


def test_choosing_angles_for_their_shadows_stops_more_bullets():
    enemy = variant(power=2.0, shadow_worth=0.0)
    active, passive = (logged([variant(shadow_worth=worth, power=0.1)], [enemy], 6) for worth in (1.0, 0.0))
    assert share_of_fate(active, 1, ENDED_AT_TANK) < share_of_fate(passive, 1, ENDED_AT_TANK)
