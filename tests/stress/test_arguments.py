"""Each argument of each public entry, given each of many wrong values. Compiled code must see none of them.

The call may succeed, or be refused by us, by Python or by Gymnasium, but not by Numba or a stray index.
"""

import functools
import inspect
import itertools
import math
import re
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import counterplay
import counterplay.tanks
from counterplay import bandits, moles, outguess
from counterplay.learn import LearnSettings
from counterplay.learn.gymnasium_tasks import GymnasiumTasks
from counterplay.learn.navigation import Navigation
from counterplay.learn.tuning import adaptation_stages
from counterplay.tanks.environments.vector import VectorTanks
from counterplay.training.adapting import AdaptingPlan
from counterplay.training.folder import RunFolder
from counterplay.training.loop import train_tasks

WRONG = [None, True, "x", "", b"x", -1, 0, 1.5, math.nan, math.inf, 10**30, np.uint8(3), object()]
WRONG += [[], [math.nan], [-1, 99], {"x": 1}, np.full((2, 2), 99), np.full(4, math.nan), [9, 2, 9, 4]]
REFUSALS = (ValueError, TypeError, OverflowError, OSError, gymnasium.error.Error)
RUN = Path(__file__).parents[1] / "cli/data/team-format-1"
PAIRS = list(itertools.product("ab", range(2)))
GAME = {"team_size": 1, "field": "400x400", "opponents": "Fire"}
OPTIONS = "opponents teammates team_size sides rules field controls period memory battle_rounds turn_limit"
OPTIONS += " threads render_mode"


def learner_calls(kind):
    settings = {bandits.Exp4: {"experts": 2}, bandits.ContextualExp3: {"contexts": 2}}.get(kind, {})
    extra = {bandits.Exp4: {"advice": np.eye(4)[:2]}, bandits.ContextualExp3: {"context": 0}}.get(kind, {})

    def play(bandit):
        for _ in range(3):
            bandit.update(bandit.choose(**extra), bandit.reward_range[1])
        assert sum(bandit.probabilities(**extra).values()) == pytest.approx(1)
        bandits.from_bytes(bandit.to_bytes())

    def call(method, **given):
        try:
            getattr(bandit := kind(PAIRS, seed=0, **settings), method)(**given)
        finally:
            play(bandit)

    def answer(reward, **changes):
        bandit = kind(PAIRS, seed=0, **settings)
        bandit.update(bandit.choose(PAIRS[:3], **extra)._replace(**changes), reward)
        play(bandit)

    names = {*inspect.signature(kind).parameters, *inspect.signature(bandits.Bandit).parameters} - {"options"}
    yield "", lambda **given: play(kind(**given)), {"arms": PAIRS, **settings}, " ".join(sorted(names))
    yield "update", answer, {"reward": 1}, " ".join(bandits.Decision._fields)
    for method in ("choose", "probabilities"):
        yield method, functools.partial(call, method), extra, "available"
    for method in ("add_arm", "remove_arm"):
        yield method, functools.partial(call, method), {"arm": ("c", 0)}, ""
    yield (
        "choose_many",
        functools.partial(call, "choose_many"),
        {"contexts": [extra.get("advice", extra.get("context"))]},
        "count available",
    )
    yield "update_many", functools.partial(call, "update_many"), {"decisions": [], "rewards": []}, ""
    yield "learn_from", functools.partial(call, "learn_from"), {}, "log"
    yield "regret_bound", functools.partial(call, "regret_bound"), {}, "rounds"


def other_learner_calls():
    def play(player, their_move=0, **changes):
        player.observe(player.choose()._replace(**changes), their_move)
        outguess.from_bytes(player.to_bytes()).choose()

    player = outguess.Outguesser(np.eye(3), seed=0)
    yield (
        "Outguesser",
        lambda **given: play(outguess.Outguesser(**given)),
        {"payoff": [[1]]},
        "seed max_delay",
    )
    yield "observe", functools.partial(play, player), {}, "their_move arm probability number seal"
    yield "loss_bound", player.loss_bound, {}, "rounds"
    for module in (bandits, outguess):
        yield "load", module.load, {}, "path"
        yield "from_bytes", module.from_bytes, {}, "data"


def mole_calls():
    sizes = "holes rounds segments slots delay seed"
    pairing = {"players": "exp3", "adversaries": "space-time", "rounds": 20, "repeats": 2}
    yield "simulate", moles.simulate, pairing, f"{sizes} threads curves"
    yield (
        "Game",
        lambda **given: moles.Game(**given).step(),
        {"player": "exp3", "adversary": "uniform"},
        sizes,
    )
    yield "step", moles.Game(None, None).step, {"strike": 0, "mole": 0}, ""
    yield "play", moles.Game(None, "mind-reader", rounds=5).play, {"strike": 0, "rounds": 5}, ""


def environment_calls():
    def start(env, seed=0, options=None):
        env.reset(seed=seed, options=options)
        return env

    def play(make, **options):
        env = start(make(**options))
        if hasattr(env, "agents"):
            env.step({agent: env.action_space(agent).sample() for agent in env.agents})
        else:
            env.step(env.action_space.sample())

    single = functools.partial(gymnasium.make, "counterplay/Tanks-v0", disable_env_checker=True)
    vector = functools.partial(VectorTanks, num_envs=2)
    parallel = counterplay.tanks.parallel_env
    yield "vector", functools.partial(play, vector), GAME, "num_envs autoreset_mode threads"
    yield "parallel", functools.partial(play, parallel), GAME, OPTIONS
    for controls in ("tactical", "raw"):
        one, many, team = (make(controls=controls, **GAME) for make in (single, vector, parallel))
        yield "single step", start(one).step, {}, "action"
        yield "vector step", start(many).step, {}, "actions"
        yield "vector rows", lambda row, many=many: many.step([row, row]), {}, "row"
        yield "parallel step", start(team).step, {}, "actions"
        yield "parallel action", lambda action, team=team: team.step({"tank_0": action}), {}, "action"
    for name, env in (("single", one), ("vector", many), ("parallel", team)):
        yield f"{name} reset", functools.partial(start, env), {}, "seed"
    yield "reset_mask", lambda mask: start(many, None, {"reset_mask": mask}), {}, "mask"


def tank_calls():
    def battle(side, **given):
        return counterplay.battle(side, "Fire", **given).to_json()

    def train(**given):
        return counterplay.train(**{"out": f"run-{next(numbers)}", **given})

    numbers, run = itertools.count(), counterplay.load_run(RUN)
    yield (
        "battle",
        battle,
        {"side": "Walls", "rounds": 5},
        "battle_rounds field rules seed threads engine replay",
    )
    yield "in_turns", lambda team: battle(counterplay.in_turns("Fire", team), rounds=2), {}, "team"
    yield "estimate", counterplay.battle("Walls", "Fire").estimate, {"side": 0, "measure": "score"}, ""
    quick = {"run": run, "opponents": "Fire", "rounds": 1, "adapting": None}
    yield "evaluate", counterplay.evaluate, quick, "baseline seed threads"
    yield "AdaptingPlan", AdaptingPlan, {}, "steps step_rounds repeats"
    yield "act", run.act, {"observation": np.zeros(86)}, "random"
    yield "parameters", RunFolder(RUN).parameters, {}, "episodes"
    yield "train", train, GAME | {"rounds": 4, "hidden_sizes": [8]}, "threads keep_policies seed period"
    yield "load_study", counterplay.load_study, {"source": "paper"}, "rounds seeds"
    for read in (counterplay.load_run, counterplay.verify):
        yield read.__name__, read, {}, "path"


def training_calls():
    def train(**given):
        return train_tasks(Navigation(), settings, f"run-{next(numbers)}", **given)

    def stages(**given):
        return list(adaptation_stages(Navigation(), parameters=parameters, settings=settings, **given))

    numbers, settings = itertools.count(), LearnSettings(episodes=4, hidden_sizes=(4,))
    parameters = train().parameters()
    yield "train_tasks", train, {}, "task_settings keep_policies checkpoint_seconds"
    yield "adaptation_stages", stages, {"chosen": [0], "episodes": 2, "steps": 1}, "by seed"
    yield "GymnasiumTasks", GymnasiumTasks, {"environments": {"pole": "CartPole-v1"}}, "max_steps"


GROUPS = {name: functools.partial(learner_calls, kind) for name, kind in bandits.Bandit._kinds.items()}
GROUPS |= {
    calls.__name__: calls
    for calls in (other_learner_calls, mole_calls, environment_calls, tank_calls, training_calls)
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("group", GROUPS)
def test_wrong_arguments(group, tmp_path, monkeypatch):
    """A group yields a label, a function, good arguments and the names of more."""
    monkeypatch.chdir(tmp_path)
    faults, swallowed = [], []
    monkeypatch.setattr(sys, "unraisablehook", swallowed.append)
    for label, call, good, others in GROUPS[group]():
        for name, value in itertools.product(dict.fromkeys([*good, *others.split()]), WRONG):
            try:
                call(**good | {name: value})
            except Exception as error:
                if not isinstance(error, REFUSALS) or re.search("pyobject|matching definition", str(error)):
                    faults.append(f"{label} {name}={value!r:.20}: {type(error).__name__} {error!s:.90}")
            if swallowed:
                faults.append(f"{label} {name}={value!r:.20}: swallowed {swallowed.pop().exc_value!r}")
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
