"""Proximal policy optimisation (Schulman et al. 2017): one policy for all tasks, with no adaptation."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import jax
import numpy as np

from counterplay.learn.advantages import score_with_critic, with_moments_of
from counterplay.learn.chunks import Block, Rows, blocks_of, fold_chunks
from counterplay.learn.device import compiled
from counterplay.learn.learner import Learner
from counterplay.learn.network import Network
from counterplay.learn.objective import DIAGNOSTICS, Coefficients, ascend, objective_gradient
from counterplay.learn.settings import LearnSettings
from counterplay.learn.state import State
from counterplay.learn.tasks import Batch
from counterplay.learn.update import Update


class PPO(Learner):
    """For a curriculum, override `initial_memory`, `choose_tasks` and `review`.

    >>> from counterplay.learn import LearnSettings, Navigation
    >>> learner = PPO(Navigation(), LearnSettings())
    >>> state, metrics = learner.step(learner.start())
    >>> state.updates, state.episodes
    (1, 100)
    """

    def choose_tasks(self, state: State, update: Update) -> list[tuple[int, int]]:
        """(task, episodes) pairs, with at least one episode each and `update.episodes` in all."""
        return update.share_out(self.settings.tasks_per_update)

    def review(
        self, state: State, update: Update, chosen: Sequence[tuple[int, int]], batches: Sequence[Batch]
    ) -> dict[str, np.ndarray]:
        """The next `state.memory`, given the batch that each chosen task gave."""
        return state.memory

    def improve(self, state: State, update: Update) -> State:
        chosen = self.choose_tasks(state, update)
        batches = update.play("train", [(task, state.parameters, episodes) for task, episodes in chosen])
        vector = self.network.flatten(state.parameters)
        rows = score_with_critic(self.network, vector, _joined(batches), self.settings).rows
        vector, optimiser, update.metrics["learning"] = run_epochs(
            self.network,
            with_moments_of(rows.returns, self.network, vector, state.updates),
            state.optimiser,
            rows,
            self.settings,
            self.settings.learning_rate * self.rate_share(state),
            update.random("minibatches"),
        )
        memory = self.review(state, update, chosen, batches)
        return replace(self.moved(state, vector, optimiser), memory=memory)


def run_epochs(
    network: Network,
    vector: np.ndarray,
    optimiser: dict[str, Any],
    rows: Rows,
    settings: LearnSettings,
    rate: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, dict[str, Any], dict[str, float]]:
    """The vector and optimiser after PPO's passes over `rows`, and the mean diagnostics."""
    samples, coefficients = len(rows.weights), Coefficients.of(settings)
    weight = 1 / min(samples, settings.minibatch_size)
    rows = rows._replace(weights=np.full(samples, weight, np.float32))
    carry = (vector, optimiser, np.zeros(len(DIAGNOSTICS), np.float32))
    for _ in range(settings.epochs):
        blocks = blocks_of(rows, settings.minibatch_size, random.permutation(samples))
        jax.block_until_ready(carry)  # Shuffling runs one epoch ahead, and no more, to bound memory.
        for block in blocks:
            carry = _minibatch_steps(network, carry, block, rate, coefficients)
    vector, optimiser, sums = jax.device_get(carry)
    means = sums / (weight * samples * settings.epochs)
    return vector, optimiser, dict(zip(DIAGNOSTICS, means.tolist(), strict=True))


@compiled
def _minibatch_steps(
    network: Network, carry: Any, block: Block, rate: float, coefficients: Coefficients
) -> Any:
    def step(carry: Any, minibatch: Rows) -> Any:
        vector, optimiser, sums = carry
        gradient, diagnostics = objective_gradient(network, vector, minibatch, coefficients)
        return *ascend(vector, optimiser, gradient, rate, coefficients), sums + diagnostics

    return fold_chunks(step, carry, block)


def _joined(batches: Sequence[Batch]) -> Batch:
    names = [field.name for field in fields(Batch) if field.name != "statistics"]
    arrays: dict[str, Any] = {name: np.concatenate([getattr(one, name) for one in batches]) for name in names}
    return Batch(**arrays)
