"""Whole rounds under arbitrary orders, and long lives of learners under arbitrary calls, good and bad."""

import itertools
import json
import math
import sys

import numba
import numpy as np
import pytest

from counterplay import InputError, bandits, outguess
from counterplay.bandits import rounds
from counterplay.tanks.conformance.verify import _play_turn, _start
from counterplay.tanks.engine import orders, rules, state
from counterplay.tanks.engine.setup import Conditions, configure

ORDERS = [getattr(orders, name) for name in dir(orders) if name.startswith("order_")]
EXTREMES = [0.0, 1e-300, 1e300, -1e300, math.inf, -math.inf, math.nan]


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="make test-bounds runs it")
def test_bounds_are_checked_in_code_that_is_called_by_its_address(monkeypatch):
    """Its errors cannot be raised, so `make test-bounds` fails any test in which one is swallowed."""
    bandit, swallowed = bandits.Exp3(3), []
    monkeypatch.setattr(sys, "unraisablehook", swallowed.append)
    bandit.choose()
    bandit._memory.head["slot"], bandit._memory.head["reward"] = 3, 1.0
    rounds.run(bandit.address(), rounds.CREDIT)
    assert [one.exc_type for one in swallowed] == [IndexError]


def test_any_orders_give_a_sound_round_that_ends(chance, thorough):
    for _ in range(100 if thorough else 4):
        sides = [*sorted(chance.choices(range(3), k=chance.randint(1, 9))), 3]
        width, height = chance.choices([400, 401, 800, 5000], [4, 2, 2, 1], k=2)
        battles = np.zeros(1, state.Battle)
        battle, tanks = battles[0], battles[0].tanks[: len(sides)]
        configure(battle, Conditions(width, height, chance.choice(["classic", "paper"])), sides)
        battle.stream, ended = chance.getrandbits(63), 0
        _start(battles)
        while not battle.decided:
            before, points = tanks.copy(), np.array(battle.scores.tolist())
            for tank in tanks[: len(tanks) if battle.time < 1000 else 0]:
                value = chance.choice(EXTREMES) if chance.random() < 0.1 else chance.gauss(0, 30)
                if tank.alive:
                    chance.choice(ORDERS)(tank, value)
            _play_turn(battles)
            living, flying = tanks[tanks["alive"]], battle.bullets[: battle.bullet_count]
            assert battle.time < 10_000 and (before["alive"] >= tanks["alive"]).all()
            assert (np.abs(living["x"] - width / 2) <= width / 2 - 18 + 1e-9).all()
            assert (np.abs(living["y"] - height / 2) <= height / 2 - 18 + 1e-9).all()
            assert (np.hypot(tanks["x"] - before["x"], tanks["y"] - before["y"]) <= 8 + 1e-9).all()
            assert (tanks["energy"] >= 0).all() and (tanks["shells"] >= 0).all()
            assert (living["event_count"] <= state.MAX_EVENTS).all()
            assert (np.array(battle.scores.tolist()) >= points).all()
            assert ((flying["power"] > 0) & (flying["power"] <= 3)).all()
            ended += battle.ended_count
            assert len(flying) + ended == battle.bullets_fired and len(flying) <= rules.MAX_BULLETS
            assert bool(battle.decided) == (len(set(living["side"])) <= 1)
        assert battle.winner == (living["side"][0] if len(living) else state.NOBODY)


@pytest.mark.parametrize("name", [*bandits.Bandit._kinds, "Outguesser"])
def test_any_calls_count_each_timely_answer_once(chance, thorough, name):
    """A twin gets the same calls, less the refused ones, and is reloaded now and then."""
    is_bandit, names = name != "Outguesser", zip(itertools.count(), itertools.cycle("abc"))
    for _ in range(30 if thorough else 1):
        if is_bandit:
            arms = itertools.islice(names, chance.choice([1, 5, 70]))
            learner, package = bandits.Bandit._kinds[name](arms, seed=0, max_delay=8), bandits
        else:
            payoff = np.random.default_rng(chance.getrandbits(32)).normal(size=(chance.randint(1, 5), 2))
            learner, package = outguess.Outguesser(payoff, seed=0, max_delay=8), outguess
        twin, decisions, twins, closed = package.from_bytes(learner.to_bytes()), [], [], set()
        answer = type(learner).update if is_bandit else type(learner).observe
        for call in chance.choices(["choose", "answer", "spoil", "reload", "arms"], [8, 8, 2, 1, 1], k=300):
            decision = chance.choice(decisions[-12:]) if decisions else None
            if call == "choose" or not decision:
                some = [chance.choices(learner.arms, k=3)] if is_bandit and chance.random() < 0.3 else []
                chances = learner.probabilities(*some)
                decisions.append(learner.choose(*some))
                twins.append(twin.choose(*some))
                assert twins[-1][:3] == decisions[-1][:3] and chances[decisions[-1].arm] > 0
                assert min(chances.values()) >= 0 and sum(chances.values()) == pytest.approx(1)
            elif call == "answer":
                due = decision.number not in closed and len(decisions) - decision.number <= 8
                outcome, sent = chance.randint(0, 1), json.loads(json.dumps(twins[decision.number]))
                assert answer(learner, decision, outcome) == answer(twin, sent, outcome) == due
                closed.add(decision.number)
            elif call == "spoil":
                altered = decision._replace(probability=decision.probability / 2)
                with pytest.raises(InputError):
                    answer(learner, *chance.choice([(altered, 1), (decision, 2), (decision, math.nan)]))
            elif call == "reload":
                twin = package.from_bytes(twin.to_bytes())
            elif is_bandit and learner.arm_count > 1 and chance.random() < 0.5:
                learner.remove_arm(gone := chance.choice(learner.arms)), twin.remove_arm(gone)
                closed |= {decision.number for decision in decisions if decision.arm == gone}
            elif is_bandit:
                learner.add_arm(new := next(names)), twin.add_arm(new)
        for each, own in ((learner, decisions), (twin, twins)):  # Copies save alike once nothing is awaited.
            for decision in own:
                answer(each, decision, 0)
        assert learner.to_bytes() == twin.to_bytes()
