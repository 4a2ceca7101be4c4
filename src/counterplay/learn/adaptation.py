"""The adaptation step φ = θ + α ∇ Σ weight log π(a|s) A, and derivatives through it.

The surrogate is the log-probability's, not the ratio's. The two have the same gradient at the policy
that played, but only this one's Hessian is the derivative of the step that is really taken.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from counterplay.learn.chunks import (
    CHUNK_SIZE,
    Block,
    Rows,
    blocks_of,
    map_chunks,
    sum_chunks,
    uncut,
)
from counterplay.learn.device import compiled
from counterplay.learn.network import Network
from counterplay.learn.objective import clipped
from counterplay.learn.policy import assess, divergences
from counterplay.learn.settings import LearnSettings
from counterplay.learn.shards import shards_for, sum_shards

MOST_SHORTENINGS = 8


class Adaptation(NamedTuple):
    rows: Rows
    blocks: list[Block]
    gradient: np.ndarray
    step_size: float  # α, after any shortening; derivatives treat it as a constant.
    vector: np.ndarray  # φ
    kl: float


def take_step(network: Network, vector: np.ndarray, rows: Rows, settings: LearnSettings) -> Adaptation:
    blocks = blocks_of(rows)
    gradient = inner_gradient(network, vector, blocks)
    probe = rows.observations[np.linspace(0, len(rows.weights) - 1, CHUNK_SIZE).astype(int)]
    step_size, evidence = settings.inner_step_size, len(rows.weights)
    # While a gradient is mostly noise, the best step's KL grows in proportion to its samples.
    limit = min(settings.inner_kl_limit or math.inf, (settings.inner_kl_per_sample or math.inf) * evidence)
    kl = float(_mean_kl(network, vector, vector + step_size * gradient, probe))
    for _ in range(MOST_SHORTENINGS):
        if kl <= limit:
            break
        # KL grows as the square of a short step. Far beyond that range it may overflow.
        step_size *= max(0.1, 0.95 * math.sqrt(limit / kl)) if math.isfinite(kl) else 0.1
        kl = float(_mean_kl(network, vector, vector + step_size * gradient, probe))
    return Adaptation(rows, blocks, gradient, step_size, vector + step_size * gradient, kl)


def inner_gradient(network: Network, vector: np.ndarray, blocks: list[Block]) -> np.ndarray:
    return sum_shards(lambda shard: _gradient(network, vector, shard), shards_for(network, blocks))


def second_order_terms(
    network: Network,
    vector: np.ndarray,
    blocks: list[Block],
    direction: np.ndarray,
    credit: float,
    clip: float,
) -> np.ndarray:
    """The surrogate's Hessian times `direction`, plus E-MAML's credit Σ ∇log π(a|s), clipped as in PPO."""
    return sum_shards(
        lambda shard: _second_order(network, vector, shard, direction, float(credit), clip),
        shards_for(network, blocks),
    )


def alignments(
    network: Network, vector: np.ndarray, adaptation: Adaptation, direction: np.ndarray
) -> np.ndarray:
    """⟨direction, g⟩ for each sample's part g of the inner gradient, without forming any g."""
    pieces = [_alignments(network, vector, block, direction) for block in adaptation.blocks]
    return uncut(pieces, len(adaptation.rows.weights))


def _log_probabilities(network: Network, vector: jax.Array, rows: Rows) -> jax.Array:
    return assess(network, vector, rows.observations, rows.actions).log_probabilities


def _surrogate(log_probabilities: jax.Array, rows: Rows) -> jax.Array:
    return log_probabilities * rows.advantages * rows.weights


@compiled
def _gradient(network: Network, vector: jax.Array, block: Block) -> jax.Array:
    def surrogate(vector: jax.Array, rows: Rows) -> jax.Array:
        return _surrogate(_log_probabilities(network, vector, rows), rows).sum()

    return sum_chunks(lambda rows: jax.grad(surrogate)(vector, rows), jnp.zeros_like(vector), block)


@compiled
def _second_order(
    network: Network, vector: jax.Array, block: Block, direction: jax.Array, credit: float, clip: float
) -> jax.Array:
    def slope_and_credit(vector: jax.Array, rows: Rows) -> jax.Array:
        """Both terms are gradients of this, so they share one pass through the network."""
        logs, slopes = jax.jvp(lambda at: _log_probabilities(network, at, rows), (vector,), (direction,))
        credited = jnp.where(rows.weights > 0, clipped(logs - rows.log_probabilities, credit, clip), 0)
        return (_surrogate(slopes, rows) + credited).sum()

    return sum_chunks(lambda rows: jax.grad(slope_and_credit)(vector, rows), jnp.zeros_like(vector), block)


@compiled
def _alignments(network: Network, vector: jax.Array, block: Block, direction: jax.Array) -> jax.Array:
    def of_chunk(rows: Rows) -> jax.Array:
        _, slopes = jax.jvp(lambda at: _log_probabilities(network, at, rows), (vector,), (direction,))
        return _surrogate(slopes, rows)

    return map_chunks(of_chunk, block)


@compiled
def _mean_kl(network: Network, old: jax.Array, new: jax.Array, observations: jax.Array) -> jax.Array:
    return divergences(network, old, new, observations).mean()
