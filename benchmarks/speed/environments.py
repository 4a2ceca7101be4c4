"""The three environments, with learners that act at random."""

from collections.abc import Iterator
from itertools import cycle, islice

import gymnasium
import numpy as np

import counterplay.tanks
from counterplay.tanks.brain.pilot.policy import Controls, Policy
from counterplay.tanks.environments.options import SCRIPTED, Options
from counterplay.tanks.play.match import play_match
from counterplay.tanks.play.sides import Side
from speed.engine import plain
from speed.real_game import real_turn
from speed.timing import Row, Yardstick, seconds_each

ID = "counterplay/Tanks-v0"
# The pairing on which the engine is compared with the real game, with a learner in place of Walls.
PAIRING = {"teammates": "SpinBot", "opponents": "Fire,Crazy"}
RAW = {"controls": "raw"}
SPELL = 0.1


def engine_turn(options: dict, threads: int, rounds: int = 300) -> Yardstick:
    """The same sides in a battle, with the learner's random choices drawn in compiled code."""
    chosen = Options(**options)
    pilot = chosen.pilot
    shapes = {"w0": (pilot.observation_size, pilot.output_size), "b0": (pilot.output_size,)}
    shapes |= {} if pilot.choices else {"log_std": (pilot.output_size,)}
    uniform = Policy({name: np.zeros(shape, np.float32) for name, shape in shapes.items()}, pilot)
    matches = [
        [Side("", [[uniform if isinstance(one, Controls) else one for one in side]]) for side in sides]
        for _, sides in chosen.line_ups(SCRIPTED)
    ]

    def work() -> int:
        each = rounds // len(matches)
        return sum(play_match(sides, chosen.conditions, each, threads=threads).turns for sides in matches)

    return Yardstick("the engine", seconds_each(work, SPELL))


def vector_row(case: str, options: dict, count: int, threads: int, yardstick: Yardstick) -> Row:
    envs = gymnasium.make_vec(ID, count, threads=threads, **options)
    envs.action_space.seed(0)
    envs.reset(seed=0)
    actions = cycle([envs.action_space.sample() for _ in range(31)])
    steps, ended, steps_a_call = 0, [], max(1, 1024 // count)

    def work() -> int:
        nonlocal steps
        ended.extend(envs.step(action)[4].get("turns") for action in islice(actions, steps_a_call))
        steps += steps_a_call
        return steps_a_call * count

    def turns_so_far() -> int:
        clock, is_over = envs.battles.arenas["battle"]["time"], envs.battles.slots["over"]
        return sum(int(turns.sum()) for turns in ended if turns is not None) + int(clock[~is_over].sum())

    while steps < 80:  # Until the battles are at many stages of their rounds.
        work()
    first_steps, first_turns = steps, turns_so_far()
    a_step = seconds_each(work, SPELL)
    a_turn = a_step * count * (steps - first_steps) / (turns_so_far() - first_turns)
    envs.close()
    case = f"{case}, {count:,} battles, threads={threads}"
    return Row("Vector environment", case, a_turn, "turn", yardstick, f"{1 / a_step:,.0f} steps a second")


def single_step(options: dict) -> float:
    env = gymnasium.make(ID, **options)
    env.action_space.seed(0)
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(2000)]

    def work() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return seconds_each(work, SPELL)


def parallel_step(options: dict) -> float:
    env = counterplay.tanks.parallel_env(**options)
    env.reset(seed=0)
    actions = [{agent: env.action_space(agent).sample() for agent in env.agents} for _ in range(1000)]

    def work() -> int:
        for action in actions:
            env.step(action)
            if not env.agents:
                env.reset()
        return len(actions)

    return seconds_each(work, SPELL)


def rows() -> Iterator[Row]:
    for case, options, counts in (
        ("default", {}, (1, 16, 256, 4096)),
        ("with SpinBot", PAIRING, (256,)),
        ("raw", RAW, (1, 256, 4096)),
    ):
        for threads in (1, 2):
            yardstick = engine_turn(options, threads)
            for count in counts if threads == 1 else [count for count in counts if count >= 256]:
                yield vector_row(case, options, count, threads, yardstick)
    for case, opponent in {"against Riposte": "Riposte", "against plain Python": plain("Walls")}.items():
        options = {"opponents": opponent, "team_size": 1}
        yield vector_row(case, options, 16, 1, engine_turn(options, 1, rounds=20))
    turn = real_turn(lead=5)
    for feature, case, step, options in (
        ("Gymnasium", "with SpinBot", single_step, PAIRING),
        ("Gymnasium", "default", single_step, {}),
        ("PettingZoo", "default", parallel_step, {}),
        ("PettingZoo", "10 learners", parallel_step, {"opponents": "learner", "team_size": 5}),
    ):
        yield Row(feature, f"{case}, raw", step(options | RAW), "step", turn)
        period = turn and turn._replace(name="8 of the real game's turns", cost=8 * turn.cost)
        yield Row(feature, f"{case}, tactical", step(options), "step", period)
