"""Proximal policy optimisation (Schulman et al. 2017): one policy for all tasks, with no adaptation."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from counterplay.learn.advantages import score_with_critic, with_moments_of
from counterplay.learn.chunks import Block, Rows, blocks_of, fold_chunks
from counterplay.learn.device import compiled
from counterplay.learn.learner import Learner
from counterplay.learn.network import Network
from counterplay.learn.objective import (
    DIAGNOSTICS,
    Coefficients,
    ascend,
    ascend_once,
    objective_gradient,
    summed_gradient,
)
from counterplay.learn.policy import log_probabilities_of
from counterplay.learn.settings import LearnSettings
from counterplay.learn.shards import shards_in_minibatch, shards_of
from counterplay.learn.state import State
from counterplay.learn.tasks import Batch, joined
from counterplay.learn.update import Update

_MOST_LOG_IMPORTANCE = 1.0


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
        chosen, learned = self.choose_tasks(state, update), state
        play = functools.partial(
            update.play, "train", [(task, state.parameters, episodes) for task, episodes in chosen]
        )
        if state.backlog:
            catch_up = functools.partial(self._learn, state, update, Batch(**state.backlog), "backlog")
            with ThreadPoolExecutor(1) as helper:
                learning = helper.submit(copy_context().run, catch_up)
                if self.threads == 1:
                    learning.result()
                batches, learned = play(), learning.result()
        else:
            batches = play()
        backlog = joined(batches)
        if not self.settings.overlap or state.episodes + update.episodes == self.settings.episodes:
            learned, backlog = self._learn(learned, update, Batch(**backlog), "minibatches"), {}
        return replace(learned, memory=self.review(state, update, chosen, batches), backlog=backlog)

    def _learn(self, state: State, update: Update, batch: Batch, purpose: str) -> State:
        vector = self.network.flatten(state.parameters)
        rows = score_with_critic(self.network, vector, batch, self.settings).rows
        if is_late := purpose == "backlog":
            rows = _as_if_played_by(self.network, vector, rows)
        vector, optimiser, update.metrics["learning"] = run_epochs(
            self.network,
            with_moments_of(rows.returns, self.network, vector, state.updates - is_late),
            state.optimiser,
            rows,
            self.settings,
            self.settings.learning_rate * self.rate_share(state),
            update.random(purpose),
        )
        return self.moved(state, vector, optimiser)


def _as_if_played_by(network: Network, vector: np.ndarray, rows: Rows) -> Rows:
    """Clipped about the older policy that played them, they would allow only half a step."""
    logs = log_probabilities_of(network, vector, rows)
    importance = np.exp(np.minimum(logs - rows.log_probabilities, _MOST_LOG_IMPORTANCE))
    return rows._replace(log_probabilities=logs, advantages=rows.advantages * importance)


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
    parts = shards_in_minibatch(network, settings.minibatch_size)
    for _ in range(settings.epochs):
        blocks = blocks_of(rows, settings.minibatch_size // parts, random.permutation(samples))
        jax.block_until_ready(carry)  # Shuffling runs one epoch ahead, and no more, to bound memory.
        if parts == 1:
            for block in blocks:
                carry = _minibatch_steps(network, carry, block, rate, coefficients)
        else:
            shards = shards_of(blocks, 1)
            for first in range(0, len(shards), parts):
                carry = _sharded_step(network, carry, shards[first : first + parts], rate, coefficients)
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


def _sharded_step(
    network: Network, carry: Any, shards: Sequence[Block], rate: float, coefficients: Coefficients
) -> Any:
    vector, optimiser, sums = carry
    gradient, diagnostics = summed_gradient(network, vector, shards, coefficients)
    vector, optimiser = ascend_once(vector, optimiser, gradient, rate, coefficients)
    return np.asarray(vector), optimiser, sums + diagnostics
