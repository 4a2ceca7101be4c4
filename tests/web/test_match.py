import numpy as np
import pytest
from scipy.stats import binom

from counterplay.bandits import Exp3
from counterplay.moles import ADVERSARIES, PLAYERS
from counterplay.web.machines import HAMMERS, MOLES
from counterplay.web.match import ROUNDS_WITH_A_PERSON, Match, range_of_luck

AGAINST_A_PERSON = [(name, "human") for name in HAMMERS] + [("human", name) for name in MOLES]


def play(match, holes):
    for hole in holes:
        match.play(hole)
    return match.state()


def test_every_machine_is_offered_and_described():
    assert set(HAMMERS) == {"outguesser", *PLAYERS}
    assert set(MOLES) == {"outguesser", *ADVERSARIES}
    assert all([*HAMMERS.values(), *MOLES.values()])


@pytest.mark.parametrize(("hammer", "mole"), AGAINST_A_PERSON)
def test_a_machines_move_is_the_same_whatever_the_person_picks(hammer, mole):
    earlier, machines_part = [0, 4, 4, 8, 2, 4, 0, 7], "strike" if mole == "human" else "moles"
    rounds = [play(Match(hammer, mole, seed=1), [*earlier, hole])["last"] for hole in range(9)]
    assert all(last[machines_part] == rounds[0][machines_part] for last in rounds)
    assert all(last["probabilities"] == rounds[0]["probabilities"] for last in rounds)
    assert all(last["hit"] == (last["strike"] in last["moles"]) for last in rounds)


def test_the_score_worked_by_hand():
    # The hammer strikes 0, 1, 2, 3, 4 and hits twice. Hole 4 had three moles and hole 0 one.
    state = play(Match("round-robin", "human"), [0, 4, 4, 8, 4])
    del state["last"]
    assert state.pop("luck") == [0, 0.4]  # Three hits or more come 1.2 times in 100.
    score = {"rounds": 5, "hits": 2, "hit_rate": 0.4, "chance": 1 / 9, "regret": 1}
    assert state == pytest.approx(score | {"best_hole": 4, "best_hole_moles": 3})


@pytest.mark.parametrize("chance", [0, 1 / 36, 1 / 9])
def test_the_range_of_luck_is_the_middle_of_the_binomial_distribution(chance):
    for rounds in (1, 2, 30, 100, 10**7):
        assert range_of_luck(rounds, chance) == [
            hits / rounds for hits in binom.interval(0.95, rounds, chance)
        ]


def test_the_real_learner_plays_and_the_probabilities_are_those_it_drew_from():
    match, twin = Match("exp3", "human", seed=3), Exp3(9, ROUNDS_WITH_A_PERSON, seed=3)
    for _ in range(60):
        chances, decision = list(twin.probabilities().values()), twin.choose()
        twin.update(decision, float(decision.arm == 2))
        last = play(match, [2])["last"]
        assert last["strike"] == decision.arm
        assert last["probabilities"] == {"hammer": pytest.approx(chances)}


def test_the_outguesser_learns_on_either_side():
    cycle = [0, 4, 8] * 30
    assert play(Match("outguesser", "human", seed=0), cycle)["hit_rate"] > 0.8
    state = play(Match("human", "outguesser", seed=0), cycle)
    assert state["hits"] <= 2
    assert state["last"]["probabilities"]["mole"][8] == 0


@pytest.mark.parametrize("mole", MOLES)
@pytest.mark.parametrize("hammer", ["outguesser", "exp3"])
def test_machines_play_on_past_their_horizon(hammer, mole):
    match = Match(hammer, mole, seed=0)
    for _ in range(21):
        match.play(count=100)
    state = match.state()
    assert state["rounds"] == 2100
    assert state["regret"] == state["best_hole_moles"] - state["hits"]
    assert sum(state["last"]["probabilities"]["hammer"]) == pytest.approx(1)
    share_with_a_mole = {"worst-case": 0.25, "space-time": 0.75}.get(mole, 1)
    assert state["chance"] == pytest.approx(share_with_a_mole / 9, abs=0.005)


def test_the_mind_reader_reads_the_outguesser():
    match = Match("outguesser", "mind-reader", seed=0)
    for _ in range(100):
        match.play()
        last = match.state()["last"]
        chances = np.array(last["probabilities"]["hammer"])
        assert chances[last["moles"][0]] == chances.min()
