"""The clipped objective and the optimiser that every method climbs it with."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from counterplay.learn.chunks import Block, Rows, sum_chunks
from counterplay.learn.device import compiled
from counterplay.learn.network import Network
from counterplay.learn.policy import assess
from counterplay.learn.settings import LearnSettings
from counterplay.learn.shards import sum_shards

DIAGNOSTICS = ("entropy", "value_loss", "kl", "clipped_share")
_ADAM = optax.scale_by_adam(eps=1e-5)


class Coefficients(NamedTuple):
    """Passed to compiled code as data, so that other settings need no new compilation."""

    clip: float
    entropy_weight: float
    value_weight: float
    max_gradient_norm: float

    @classmethod
    def of(cls, settings: LearnSettings) -> "Coefficients":
        return cls(*(float(getattr(settings, name)) for name in cls._fields))


def clipped(log_ratios: jax.Array, advantages: Any, clip: float) -> jax.Array:
    """min(ρA, clip(ρ, 1 - ε, 1 + ε) A) (Schulman et al. 2017)."""
    ratios = jnp.exp(jnp.minimum(log_ratios, 20))  # An infinite ratio times padding's zero would be NaN.
    return jnp.minimum(ratios * advantages, jnp.clip(ratios, 1 - clip, 1 + clip) * advantages)


def objective_gradient(
    network: Network, vector: jax.Array, rows: Rows, coefficients: Coefficients
) -> tuple[jax.Array, jax.Array]:
    """The gradient of Σ weight (clipped + entropy bonus - critic's loss), and Σ weight DIAGNOSTICS."""
    mean, variance = network.unflatten(vector)["value_moments"]
    targets = jnp.where(rows.weights > 0, (rows.returns - mean) * jax.lax.rsqrt(variance), 0)

    def objective(vector: jax.Array) -> tuple[jax.Array, jax.Array]:
        log_probabilities, entropies, values = assess(network, vector, rows.observations, rows.actions)
        log_ratios = jnp.where(rows.weights > 0, log_probabilities - rows.log_probabilities, 0)
        value_losses = 0.5 * jnp.square(values - targets)
        gains = clipped(log_ratios, rows.advantages, coefficients.clip)
        gains += coefficients.entropy_weight * entropies - coefficients.value_weight * value_losses
        changes = jnp.exp(jnp.minimum(log_ratios, 20)) - 1
        diagnostics = [entropies, value_losses, changes - log_ratios, jnp.abs(changes) > coefficients.clip]
        return gains @ rows.weights, jnp.stack(diagnostics) @ rows.weights

    return jax.grad(objective, has_aux=True)(vector)


def summed_gradient(
    network: Network, vector: np.ndarray, shards: Sequence[Block], coefficients: Coefficients
) -> tuple[np.ndarray, np.ndarray]:
    """`objective_gradient` over all the shards."""
    return sum_shards(lambda shard: _shard_gradient(network, vector, shard, coefficients), shards)


@compiled
def _shard_gradient(network: Network, vector: jax.Array, shard: Block, coefficients: Coefficients) -> Any:
    zeros = (jnp.zeros_like(vector), jnp.zeros(len(DIAGNOSTICS)))
    return sum_chunks(lambda rows: objective_gradient(network, vector, rows, coefficients), zeros, shard)


def new_optimiser(vector: np.ndarray) -> dict[str, np.ndarray]:
    return {"count": np.zeros((), np.int32), "mu": np.zeros_like(vector), "nu": np.zeros_like(vector)}


def ascend(
    vector: jax.Array, optimiser: dict[str, Any], gradient: jax.Array, rate: float, coefficients: Coefficients
) -> tuple[jax.Array, dict[str, Any]]:
    """One step of Adam, uphill."""
    shortened, _ = optax.clip_by_global_norm(coefficients.max_gradient_norm).update(
        gradient, optax.EmptyState()
    )
    direction, moments = _ADAM.update(shortened, optax.ScaleByAdamState(**optimiser))
    return vector + rate * direction, moments._asdict()


ascend_once = compiled(ascend, static_argnums=())
