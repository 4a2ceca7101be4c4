"""The policy and its critic in JAX, as functions of one parameter vector."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from counterplay.learn.chunks import Block, Rows, blocks_of, chunk_counts, cut, map_chunks, uncut
from counterplay.learn.device import compiled
from counterplay.learn.network import HALF_LOG_TAU, Network


class Assessment(NamedTuple):
    """Each [samples]."""

    log_probabilities: jax.Array
    entropies: jax.Array
    values: jax.Array  # Standardised.


def forward(network: Network, vector: jax.Array, observations: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Logits or means, and standardised values."""
    arrays, last = network.unflatten(vector), len(network.hidden_sizes)
    hidden = observations
    for layer in range(last):
        hidden = jax.nn.relu(hidden @ arrays[f"w{layer}"] + arrays[f"b{layer}"])
    # As one more column of the last product, the critic costs almost nothing.
    outputs = hidden @ jnp.hstack([arrays[f"w{last}"], arrays["value_w"]])
    outputs += jnp.hstack([arrays[f"b{last}"], arrays["value_b"]])
    return outputs[:, :-1], outputs[:, -1]


def assess(network: Network, vector: jax.Array, observations: jax.Array, actions: jax.Array) -> Assessment:
    outputs, values = forward(network, vector, observations)
    if network.spec.continuous:
        log_std = network.unflatten(vector)["log_std"]
        log_unnormalised = -0.5 * jnp.square((actions - outputs) * jnp.exp(-log_std)).sum(axis=1)
        log_normaliser = (log_std + HALF_LOG_TAU).sum()
        entropies = jnp.full_like(values, log_normaliser + len(log_std) / 2)
        return Assessment(log_unnormalised - log_normaliser, entropies, values)
    heads = _Heads.of(network, outputs)
    place_in_head = np.concatenate([np.arange(count, dtype=np.float32) for count in network.spec.choices])
    chosen = jnp.where(actions @ heads.membership.T == place_in_head, heads.logits, 0).sum(axis=1)
    log_normaliser = heads.log_normaliser
    return Assessment(chosen - log_normaliser, log_normaliser - heads.expectation(heads.logits), values)


def divergences(network: Network, old: jax.Array, new: jax.Array, observations: jax.Array) -> jax.Array:
    """KL(old ‖ new) at each observation."""
    before, after = (forward(network, vector, observations)[0] for vector in (old, new))
    if network.spec.continuous:
        old_log_std, new_log_std = (network.unflatten(vector)["log_std"] for vector in (old, new))
        second_moment = jnp.exp(2 * old_log_std) + jnp.square(after - before)  # About the new mean.
        return (new_log_std - old_log_std + (second_moment * jnp.exp(-2 * new_log_std) - 1) / 2).sum(axis=1)
    first, second = _Heads.of(network, before), _Heads.of(network, after)
    return first.expectation(first.logits - second.logits) - first.log_normaliser + second.log_normaliser


class _Heads(NamedTuple):
    """The softmax of every discrete head at once. Sums within heads are products with `membership`."""

    membership: np.ndarray  # [logits, heads]
    logits: jax.Array  # [samples, logits], shifted so that each head's largest is 0
    exp_logits: jax.Array  # [samples, logits]
    normalisers: jax.Array  # [samples, heads]

    @classmethod
    def of(cls, network: Network, outputs: jax.Array) -> "_Heads":
        choices = network.spec.choices
        membership = np.repeat(np.eye(len(choices), dtype=np.float32), choices, axis=0)
        parts = jnp.split(jax.lax.stop_gradient(outputs), np.cumsum(choices)[:-1], axis=1)
        logits = outputs - jnp.stack([part.max(axis=1) for part in parts], axis=1) @ membership.T
        exp_logits = jnp.exp(logits)
        return cls(membership, logits, exp_logits, exp_logits @ membership)

    @property
    def log_normaliser(self) -> jax.Array:
        return jnp.log(self.normalisers).sum(axis=1)

    def expectation(self, quantity: jax.Array) -> jax.Array:
        """Summed over the heads."""
        return ((self.exp_logits * quantity) @ self.membership / self.normalisers).sum(axis=1)


def values_of(network: Network, vector: np.ndarray, observations: np.ndarray) -> np.ndarray:
    """The critic's estimates, in units of reward."""
    samples = len(observations)
    blocks = map(Block, cut(observations), chunk_counts(samples))
    mean, variance = network.unflatten(vector)["value_moments"]
    return mean + np.sqrt(variance) * uncut([_values(network, vector, block) for block in blocks], samples)


def log_probabilities_of(network: Network, vector: np.ndarray, rows: Rows) -> np.ndarray:
    pieces = [_log_probabilities(network, vector, block) for block in blocks_of(rows)]
    return uncut(pieces, len(rows.weights))


@compiled
def _log_probabilities(network: Network, vector: jax.Array, block: Block) -> jax.Array:
    return map_chunks(
        lambda rows: assess(network, vector, rows.observations, rows.actions).log_probabilities, block
    )


@compiled
def _values(network: Network, vector: jax.Array, block: Block) -> jax.Array:
    return map_chunks(lambda observations: forward(network, vector, observations)[1], block)
