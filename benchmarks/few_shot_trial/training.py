"""Training with Riposte's own optimiser. Given one seed, every objective meets the same episodes."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import numpy as np

from counterplay.learn.device import compiled
from counterplay.learn.mwl_maml import softmax, through_softmax
from counterplay.riposte.examples import Entry, Query, Task
from counterplay.riposte.fitting import Fit, Size, climb, fit_step, network_of
from counterplay.riposte.model import Arrays
from counterplay.tanks.brain.riposte.network import ALL_VISITS, REAL_VISITS
from counterplay.tanks.brain.riposte.weights import initial_weights
from few_shot_trial.episodes import Duel, Episode, episode_of, spare_waves
from few_shot_trial.forecasts import LAYERS, STEP_LEVELS, Score

Objective = Callable[[Arrays, Episode], Score]

ROBOTS_PER_UPDATE = 4
_RATE = 2e-3  # as in Riposte's own training
_WARM_UP_UPDATES = 50
_FIT_SIZE = Size(320, (1024, 1024, 8))
_STEEPEST = 2.0  # the optimiser's own limit on a gradient's norm
_LOOK_AHEAD_STEP_SIZE = 0.03
_WEIGHT_STEP_SIZE = 0.1  # More than in `learn`, because a robot is met only some dozens of times.


class Plan(NamedTuple):
    first_updates: int  # of pretraining; Riposte's own fitting foretells as many waves
    later_updates: int  # on each method's own objective
    seed: int
    shots: tuple[int, ...] = (0, 10, 100, 1000)
    queries: int = 200


def untrained(seed: int) -> Arrays:
    return initial_weights(seed)["gun"] | {
        "step_sizes": np.zeros((len(STEP_LEVELS), len(LAYERS)), np.float32)
    }


def fit_as_riposte(network: Arrays, duels: Sequence[Duel], plan: Plan, seed: Sequence[int]) -> Arrays:
    """As the shipped weights are fitted: each wave is foretold from those that ended before it."""
    tasks, fit, random = [_task_of(duel) for duel in duels], Fit.of(network), np.random.default_rng(seed)
    steps = plan.first_updates * ROBOTS_PER_UPDATE * plan.queries // _FIT_SIZE.waves
    for step in range(steps):
        fit, _ = fit_step(fit, "gun", tasks, random, _rate(step, steps), _FIT_SIZE)
    return fit.network()


def train(
    network: Arrays,
    objective: Objective,
    duels: Sequence[Duel],
    plan: Plan,
    updates: int,
    seed: Sequence[int],
    weighs_robots: bool = False,
) -> Arrays:
    """With `weighs_robots` it is MWL-MAML in its `task` reading, whose held-out episodes come on top."""
    by_robot = defaultdict(list)
    for duel in duels:
        by_robot[duel.robot].append(duel)
    robots, fit = list(by_robot.values()), Fit.of(network)
    (random, held_out_random), log_weights = np.random.default_rng(seed).spawn(2), np.zeros(len(robots))
    for update in range(updates):
        shots = plan.shots[update % len(plan.shots)]
        met = random.choice(len(robots), min(ROBOTS_PER_UPDATE, len(robots)), replace=False)
        episodes = [_draw(robots[at], shots, plan, random) for at in met]
        slopes = [_clipped(_slopes(objective, fit.free, episode)) for episode in episodes]
        if weighs_robots:
            held_out = [_draw(robots[at], shots, plan, held_out_random) for at in met]
            gradient = weight_gradient(objective, fit.free, slopes, softmax(log_weights[met]), held_out)
            log_weights[met] += _WEIGHT_STEP_SIZE * gradient / (np.sqrt(np.square(gradient).mean()) or 1)
        fit = _climb(fit, _weighted(slopes, softmax(log_weights[met])), _rate(update, updates))
    return fit.network()


def weight_gradient(
    objective: Objective, free: Arrays, slopes: list[Arrays], weights: np.ndarray, held_out: list[Episode]
) -> np.ndarray:
    """∂/∂w of minus the mean held-out loss at θ + β Σ p_i G_i, where `weights` = p = softmax(w)."""
    direction = _weighted(slopes, weights)
    ahead = {name: np.asarray(free[name]) + _LOOK_AHEAD_STEP_SIZE * direction[name] for name in free}
    there = [_slopes(objective, ahead, episode) for episode in held_out]
    mean = _weighted(there, np.full(len(there), 1 / len(there)))
    alignments = np.array([sum(np.vdot(one[name], mean[name]) for name in free) for one in slopes])
    return _LOOK_AHEAD_STEP_SIZE * through_softmax(weights, alignments)


def _rate(update: int, updates: int) -> np.float32:
    decay = (1 + math.cos(math.pi * update / updates)) / 2
    return np.float32(_RATE * min((update + 1) / _WARM_UP_UPDATES, decay))


def _task_of(duel: Duel) -> Task:
    waves, queries = np.zeros(len(duel.known), Entry.dtype), np.zeros(len(duel.known), Query.dtype)
    waves["features"], waves["first"], waves["end"] = duel.features, duel.first, duel.end
    queries["known"][:, [REAL_VISITS, ALL_VISITS]] = duel.known[:, None]
    return Task((waves, waves, waves[:0]), queries)


def _draw(duels: Sequence[Duel], shots: int, plan: Plan, random: np.random.Generator) -> Episode:
    """From anywhere in a duel, so that all of it is learned from. Its start gets more than its share."""
    duel = duels[random.integers(len(duels))]
    spare = spare_waves(duel, shots, plan.queries)
    return episode_of(duel, shots, plan.queries, max(int(random.integers(-spare // 4, spare + 1)), 0))


def _clipped(slopes: Arrays) -> Arrays:
    """A rare meta-gradient is hundreds of times the usual. It would swamp the others, and the look-ahead."""
    norm = math.hypot(*map(np.linalg.norm, slopes.values()))
    return {name: np.asarray(array) / max(norm / _STEEPEST, 1) for name, array in slopes.items()}


def _weighted(slopes: list[Arrays], weights: np.ndarray) -> Arrays:
    return {name: np.tensordot(np.float32(weights), [one[name] for one in slopes], 1) for name in slopes[0]}


@compiled
def _slopes(objective: Objective, free: Arrays, episode: Episode) -> Arrays:
    return jax.grad(lambda free: -objective(network_of(free), episode).log_loss)(free)


_climb = compiled(climb, ())
