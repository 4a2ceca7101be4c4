"""From rewards to advantages: GAE on the critic (PPO), or on a baseline fitted to one task's batch."""

from typing import NamedTuple

import numpy as np

from counterplay.core.compiling import entry
from counterplay.learn.chunks import Rows
from counterplay.learn.network import Network
from counterplay.learn.policy import values_of
from counterplay.learn.settings import LearnSettings
from counterplay.learn.tasks import Batch

# A few episodes cannot support a fit to a longer observation; there the critic's estimate stands for it.
MOST_OBSERVATIONS_FITTED = 12
RIDGE = 1e-4
SMALLEST_MOMENT_RATE = 0.05


class Scored(NamedTuple):
    rows: Rows
    scale: float  # What the advantages were divided by.


def generalised_advantages(
    batch: Batch, values: np.ndarray, final_values: np.ndarray, discount: float, gae_lambda: float
) -> np.ndarray:
    """A_t = Σ_k (γλ)^k δ_{t+k}, where δ_t = r_t + γ V_{t+1} - V_t (Schulman et al. 2016).

    After its last step a trajectory is worth its `final_values` if it was truncated, and otherwise 0.
    """
    advantages = np.empty(len(values), np.float32)
    _scan_backwards(
        np.array(batch.rewards, np.float32),
        np.array(values, np.float32),
        np.where(batch.truncated, final_values, 0).astype(np.float32),
        batch.lengths.astype(np.int64),
        float(discount),
        float(gae_lambda),
        advantages,
    )
    return advantages


@entry
def _scan_backwards(
    rewards: np.ndarray,
    values: np.ndarray,
    final_values: np.ndarray,
    lengths: np.ndarray,
    discount: float,
    gae_lambda: float,
    advantages: np.ndarray,
) -> None:
    start = 0
    for trajectory in range(len(lengths)):
        next_value, advantage = final_values[trajectory], 0.0
        for at in range(start + lengths[trajectory] - 1, start - 1, -1):
            advantage = rewards[at] + discount * next_value - values[at] + discount * gae_lambda * advantage
            advantages[at], next_value = advantage, values[at]
        start += lengths[trajectory]


def score_with_critic(network: Network, vector: np.ndarray, batch: Batch, settings: LearnSettings) -> Scored:
    values, final_values = _critic(network, vector, batch)
    advantages = generalised_advantages(batch, values, final_values, settings.discount, settings.gae_lambda)
    return _standardised(batch, advantages, advantages + values)


def score_for_task(network: Network, vector: np.ndarray, batch: Batch, settings: LearnSettings) -> Scored:
    """For a batch of one task, about which the critic may know nothing."""
    values, final_values = _critic(network, vector, batch)
    returns = generalised_advantages(batch, np.zeros_like(values), final_values, settings.discount, 1)
    if settings.baseline == "none":
        return Scored(_rows(batch, returns, returns), 1.0)
    baseline = fitted_baseline(batch, values, returns)
    advantages = generalised_advantages(batch, baseline, final_values, settings.discount, settings.gae_lambda)
    return _standardised(batch, advantages, advantages + baseline)


def fitted_baseline(batch: Batch, values: np.ndarray, returns: np.ndarray) -> np.ndarray:
    """Ridge regression of the returns on the critic, a cubic in time, and a short observation's squares."""
    time = np.arange(len(returns), dtype=float) - np.repeat(
        batch.lengths.cumsum() - batch.lengths, batch.lengths
    )
    columns = [values, time, time * time, time * time * time]
    if batch.observations.shape[1] <= MOST_OBSERVATIONS_FITTED:
        columns += [*batch.observations.T, *np.square(batch.observations.T)]
    features = np.array(columns, float)
    features -= features.mean(axis=1, keepdims=True)
    features /= np.sqrt(np.square(features).sum(axis=1, keepdims=True)) + 1e-8
    # einsum rather than BLAS, whose sums depend on its thread count.
    gram = np.einsum("in,jn->ij", features, features) + RIDGE * np.eye(len(features))
    coefficients = np.linalg.solve(gram, np.einsum("in,n->i", features, returns))
    return returns.mean() + np.einsum("in,i->n", features, coefficients)


def with_moments_of(returns: np.ndarray, network: Network, vector: np.ndarray, update: int) -> np.ndarray:
    """`vector` with the critic's units moved toward those of `returns`, so that reward scale is no matter."""
    moved = vector.copy()
    moments = network.unflatten(moved)["value_moments"]
    rate = max(SMALLEST_MOMENT_RATE, 1 / (update + 1))
    shift = returns.mean(dtype=float) - moments[0]
    variance = (1 - rate) * (moments[1] + rate * shift**2) + rate * returns.var(dtype=float)
    moments[:] = moments[0] + rate * shift, max(variance, 1e-12)
    return moved


def _critic(network: Network, vector: np.ndarray, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    final_values = np.zeros(len(batch.lengths), np.float32)
    if batch.truncated.any():
        final_values = values_of(network, vector, batch.final_observations)
    return values_of(network, vector, batch.observations), final_values


def _standardised(batch: Batch, advantages: np.ndarray, returns: np.ndarray) -> Scored:
    scale = float(advantages.std())
    # With one sample, or equal rewards, what is left of the advantages is rounding error.
    if scale <= 1e-6 * float(np.abs(returns).max()):
        return Scored(_rows(batch, np.zeros_like(advantages), returns), np.inf)
    return Scored(_rows(batch, (advantages - advantages.mean()) / scale, returns), scale)


def _rows(batch: Batch, advantages: np.ndarray, returns: np.ndarray) -> Rows:
    weights = np.full(len(returns), 1 / len(returns), np.float32)
    return Rows(batch.observations, batch.actions, batch.log_probabilities, advantages, returns, weights)
