import numpy as np
import pytest

import counterplay
from counterplay.tanks.bots.programs import BOTS, PAPER_BOTS, SAMPLE_BOTS, UNSEEN_BOTS
from counterplay.tanks.bots.programs.surfer import Surfer
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import ENDED_AT_TANK
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.stepping import Stepper

PAPER = {"rules": "paper", "field": "1200x1200"}


def surfer_in(*sides, rounds=50, **options):
    return counterplay.battle(*sides, rounds=rounds, threads=1, **options).sides[0]


def test_it_is_built_in_but_not_a_sample():
    assert BOTS["Surfer"] is Surfer and "Surfer" not in SAMPLE_BOTS


@pytest.mark.parametrize("options", [{}, PAPER], ids=["classic", "paper"])
@pytest.mark.parametrize("name", PAPER_BOTS)
def test_it_takes_nine_tenths_of_the_score_from_the_papers_bots(name, options):
    assert surfer_in("Surfer", name, **options).score_share > 0.9
    assert surfer_in("Surfer:2", f"{name}:2", **options).score_share > 0.9


@pytest.mark.parametrize("name", UNSEEN_BOTS)
def test_it_beats_the_other_samples(name):
    assert surfer_in("Surfer", name).score_share > 0.9


def test_it_wins_melees():
    assert surfer_in("Surfer", *PAPER_BOTS, "Tracker", "RamFire", "Corners", "TrackFire").win_rate > 0.7


@pytest.mark.parametrize("field", ["400x400", "400x5000", "2500x2500", "5000x5000"])
def test_it_finds_and_beats_an_enemy_on_any_field(field):
    assert surfer_in("Surfer", "SpinBot", field=field).win_rate > 0.6


def test_what_it_learns_lasts_from_round_to_round():
    def turns_to_win(battle_rounds):
        return counterplay.battle("Surfer", "MyFirstRobot", rounds=150, battle_rounds=battle_rounds).turns

    assert turns_to_win(30) < 0.85 * turns_to_win(1)


def test_nothing_leaks_from_one_battle_into_the_next():
    one, two = (counterplay.battle("Surfer:2", "Surfer,Crazy", rounds=80, threads=n).tally for n in (1, 2))
    assert np.array_equal(one, two)


def test_a_pair_seldom_shoot_each_other():
    stepper = Stepper(Arenas([[Surfer] * 2, [BOTS["Crazy"]] * 2], Conditions()), 0, 20)
    battle, victims = stepper.arena.battle, []
    for _ in range(20):
        stepper.begin_round()
        while not battle.decided:
            stepper.play_turn()
            ended = battle.bullets[battle.bullet_count :][: battle.ended_count]
            victims += [shot.victim for shot in ended if shot.fate == ENDED_AT_TANK and shot.owner < 2]
    assert len(victims) > 200
    assert np.mean(np.array(victims) < 2) < 0.03
