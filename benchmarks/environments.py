"""The environments' speed: the vector one beside the engine, and the single one beside the real game.

Learners act at random. Each rate is the median of five spells.
"""

import time
from collections.abc import Callable
from typing import Literal

import gymnasium
import numpy as np
import tyro
from engine import real_rates

import counterplay.tanks
from counterplay.tanks.environments.options import SCRIPTED, Options
from counterplay.tanks.match import play_match
from counterplay.tanks.pilot.policy import Controls, Policy
from counterplay.tanks.sides import Side

ID = "counterplay/Tanks-v0"
BATTLES = (1, 16, 256, 4096)
TURNS_AFTER_A_ROUND = 150  # The real game plays these too, so they count for it.
REPEATS, SECONDS = 5, 0.15
# The pairing on which the engine is compared with the real game, with a learner in place of Walls.
PAIRING = {"teammates": "SpinBot", "opponents": "Fire,Crazy"}


def rates(*works: Callable[[], int]) -> list[float]:
    """For each of `works`, what it counts in a second. They take turns, so that any slow spell is shared."""

    def spell(work: Callable[[], int]) -> float:
        done, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < SECONDS:
            done += work()
        return done / elapsed

    return np.median([[spell(work) for work in works] for _ in range(REPEATS)], axis=0).tolist()


def engine_work(options: dict, threads: int) -> Callable[[], int]:
    """Counts turns of `counterplay battle`, with the learner's random choices drawn in compiled code."""
    chosen = Options(**options)
    pilot = chosen.pilot
    shapes = {"w0": (pilot.observation_size, pilot.output_size), "b0": (pilot.output_size,)}
    uniform = Policy({name: np.zeros(shape, np.float32) for name, shape in shapes.items()}, pilot)
    matches = [
        [Side("", [[uniform if isinstance(one, Controls) else one for one in side]]) for side in sides]
        for _, sides in chosen.line_ups(SCRIPTED)
    ]

    def play(rounds: int = 500 // len(matches)) -> int:
        return sum(play_match(sides, chosen.conditions, rounds, threads=threads).turns for sides in matches)

    play(1)
    return play


def vector_rates(options: dict, count: int, threads: int) -> tuple[float, float, float]:
    """Steps of one battle a second, turns a second, and the engine's turns a second."""
    envs = gymnasium.make_vec(ID, count, threads=threads, **options)
    envs.action_space.seed(0)
    envs.reset(seed=0)
    actions = [envs.action_space.sample() for _ in range(101)]
    clock = envs.battles.arenas["battle"]["time"]
    steps, ended, steps_a_call = 0, [], max(1, 1024 // count)

    def play() -> int:
        nonlocal steps
        for _ in range(steps_a_call):
            ended.append(envs.step(actions[steps % len(actions)])[4].get("turns"))
            steps += 1
        return steps_a_call * count

    def turns_so_far() -> int:
        finished = sum(int(turns.sum()) for turns in ended if turns is not None)
        return finished + int(clock[~envs.battles.slots["over"]].sum())

    while steps < 120:  # Until the battles are at all stages of their rounds.
        play()
    first_steps, first_turns = steps, turns_so_far()
    step_rate, engine = rates(play, engine_work(options, threads))
    envs.close()
    turns_a_step = (turns_so_far() - first_turns) / (count * (steps - first_steps))
    return step_rate, step_rate * turns_a_step, engine


def single_rate(options: dict) -> float:
    env = gymnasium.make(ID, **options)
    env.action_space.seed(0)
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(2000)]

    def play() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return rates(play)[0]


def parallel_rate(options: dict) -> float:
    env = counterplay.tanks.parallel_env(**options)
    env.reset(seed=0)
    actions = [{agent: env.action_space(agent).sample() for agent in env.agents} for _ in range(2000)]

    def play() -> int:
        for action in actions:
            env.step(action)
            if not env.agents:
                env.reset()
        return len(actions)

    return rates(play)[0]


def main(parts: tuple[Literal["vector", "single"], ...] = ("vector", "single")) -> None:
    """
    Args:
        parts: Which to measure. `single` needs the real game.
    """
    if "vector" in parts:
        print("The vector environment under tactical controls (target: 70% of the engine at 256 battles)")
        for title, options in (("Default options", {}), ("Learner,SpinBot v Fire,Crazy", PAIRING)):
            for threads in (1, 2):
                print(f"{title}, threads={threads}")
                for count in (256,) if options else BATTLES:
                    steps, turns, engine = vector_rates(options, count, threads)
                    print(
                        f"{count:7} battles{steps:10,.0f} steps/s{turns:12,.0f} turns/s"
                        f"{turns / engine:6.0%} of the engine's {engine:,.0f}"
                    )
    if "single" in parts:
        rounds, turns = real_rates(warm_rounds=60, rounds=20)
        real = turns + TURNS_AFTER_A_ROUND * rounds
        print(
            f"The real game, Walls,SpinBot v Fire,Crazy: {real:,.0f} turns/s (target: 5x under raw controls)"
        )
        for title, measure, options in (
            ("Gymnasium, Learner,SpinBot v Fire,Crazy", single_rate, PAIRING),
            ("Gymnasium, default sides", single_rate, {}),
            ("PettingZoo, default sides", parallel_rate, {}),
        ):
            raw, tactical = measure(options | {"controls": "raw"}), measure(options)
            print(f"{title:40} raw{raw:9,.0f} steps/s{raw / real:6.1f}x   tactical{tactical:9,.0f} steps/s")


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
