"""What a policy would have earned, estimated from the log of another."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

import numpy as np

from counterplay.bandits import checks
from counterplay.bandits.base import Bandit
from counterplay.bandits.checks import Arm
from counterplay.bandits.linear.features import LARGEST_VALUE, read_features
from counterplay.bandits.logs import Log, read_log, speller
from counterplay.bandits.sharing import SharedBandit
from counterplay.bandits.summary import Z_95
from counterplay.core.errors import InputError
from counterplay.core.intervals import Estimate

_NEGLIGIBLE = 0.01  # A share of the policy's play that the log need not cover. It widens the intervals.
_MOST_MISSING = 0.25
_SUM_TOLERANCE = 1e-4
_MOST_FEATURES, _ROWS_A_FEATURE = 64, 20


class Evaluation(NamedTuple):
    """Mean reward a round. Each estimate has `.mean`, and `.low` and `.high` at 95%.

    `doubly_robust` is a ridge regression's prediction for the policy, corrected by w × its errors, and its
    interval includes the regression's own uncertainty. `importance_weighted` is Σwr / n and `self_normalised`
    is Σwr / Σw. Their intervals are widened to hold `interval`.

    >>> from counterplay.bandits import evaluate_offline
    >>> log = {"arm": ["a", "b"] * 50, "probability": [0.5] * 100, "reward": [1, 0] * 50}
    >>> estimate = evaluate_offline({"a": 1.0}, log)
    >>> round(estimate.importance_weighted.mean, 6), round(estimate.effective_sample_size)
    (1.0, 50)
    """

    value: float  # The doubly robust estimate,
    interval: tuple[float, float]  # and its interval.
    importance_weighted: Estimate
    self_normalised: Estimate
    doubly_robust: Estimate
    effective_sample_size: float  # (Σw)² / Σw², where w is the policy's probability over the logger's.
    rows: int


def evaluate_offline(policy: Any, log: Any) -> Evaluation:
    """Refuses a policy that does what the logger never would.

    policy: {arm: probability}, a function from a context to that, or a learner, which is taken as it stands.
    log: columns or rows with `arm`, `probability` and `reward`, and perhaps `context` and `available`.

    >>> log = {"arm": ["a", "b"] * 50, "probability": [0.5] * 100, "reward": [1, 0] * 50}
    >>> round(evaluate_offline({"a": 0.8, "b": 0.2}, log).value, 6)
    0.8
    """
    rows = read_log(log)
    names, chances = _ask(policy, rows)
    columns, spell = {name: column for column, name in enumerate(names)}, speller(names)
    played = np.array([columns.get(spell(arm), -1) for arm in rows.arms])
    rewards, count = rows.rewards, len(played)
    own = np.where(played >= 0, chances[np.arange(count), played], 0.0)
    weights = own / rows.probabilities
    missing = _unsupported_share(names, chances, played, own, rows.probabilities)
    ends = rewards.min(), rewards.max()
    ends = ends if ends[0] < ends[1] else (min(ends[0], 0.0), max(ends[1], 1.0))
    value, variance = _doubly_robust(_design(rows.contexts), chances, played, weights, rewards, ends)
    margin = Z_95 * np.sqrt(variance) + missing * (ends[1] - ends[0])
    interval = float(value - margin), float(value + margin)

    def estimate(mean: float, influences: np.ndarray) -> Estimate:
        """Rare, large weights hide from the sample's own variance, so this reaches as far as `interval`."""
        error = Z_95 * np.linalg.norm(influences) / count
        return Estimate(
            float(mean), float(min(mean - error, interval[0])), float(max(mean + error, interval[1]))
        )

    weighted, normalised = np.mean(weights * rewards), weights @ rewards / weights.sum()
    return Evaluation(
        float(value),
        interval,
        estimate(weighted, weights * rewards - weighted),
        estimate(normalised, weights * (rewards - normalised) / weights.mean()),
        Estimate(float(value), *interval),
        float(weights.sum() ** 2 / (weights @ weights)),
        count,
    )


def _ask(policy: Any, rows: Log) -> tuple[list[Arm], np.ndarray]:
    """The arms that the policy may play, and its chance of each in each row, among those available there."""
    policy = policy.copy() if isinstance(policy, SharedBandit) else policy
    if isinstance(policy, Bandit):
        spell, arms, uses_context = speller(policy.arms), set(policy.arms), policy.uses_context
        offers = [offer and list(arms.intersection(map(spell, offer))) for offer in rows.available]
    elif isinstance(policy, Mapping) or callable(policy):
        offers, uses_context = rows.available, callable(policy)
    else:
        raise InputError(
            "A policy must be {arm: probability}, a function from a context to that, or a learner,"
            f" not {policy!r:.80}."
        )

    def ask(offer: list[Arm] | None, context: Any) -> dict[Arm, float]:
        if isinstance(policy, Bandit):
            return policy.probabilities(offer, context=context)
        return _among(offer, policy(context) if uses_context else policy)

    contexts = rows.contexts if uses_context else [None] * len(offers)
    is_constant = all(context is None for context in contexts) and offers.count(None) == len(offers)
    questions = list(zip(offers, contexts, strict=True))[: 1 if is_constant else None]
    answers = checks.read_each("the log's row", lambda question: ask(*question), questions)
    if isinstance(policy, Bandit):  # Each answer has every arm, in the same order.
        chances = np.array([list(answer.values()) for answer in answers])
        is_played: Any = chances.any(axis=0)
        names, chances = list(compress(answers[0], is_played)), chances[:, is_played]
    else:
        names = list({name: 0 for answer in answers for name, chance in answer.items() if chance})
        chances = np.array([[answer.get(name, 0.0) for name in names] for answer in answers])
    return names, np.broadcast_to(chances, (len(offers), len(names)))


def _among(offer: list[Arm] | None, answer: Any) -> dict[Arm, float]:
    if type(answer) is not dict and not isinstance(answer, Mapping):
        raise InputError(f"The policy must give {{arm: probability}}, not {answer!r:.80}.")
    chances = {
        checks.as_name(arm): checks.as_number("A probability", chance) for arm, chance in answer.items()
    }
    if abs(sum(chances.values()) - 1) > _SUM_TOLERANCE or min(chances.values()) < 0:
        raise InputError(
            f"The policy's probabilities must sum to 1, with none negative, unlike {answer!r:.80}."
        )
    if offer:
        chances = {arm: chances[arm] for arm in offer if chances.get(arm)}
        if not chances:
            raise InputError("The policy plays none of the arms that were available.")
    total = sum(chances.values())
    return {arm: chance / total for arm, chance in chances.items()}


def _unsupported_share(
    names: list[Arm], chances: np.ndarray, played: np.ndarray, own: np.ndarray, logged: np.ndarray
) -> float:
    """How much of the policy's play the logger surely left out. Were there none, weights would average 1."""
    refusal = "The log cannot support this policy: "
    if (certain := np.mean((1 - own) * (logged > 1 - 1e-9))) > _NEGLIGIBLE:
        raise InputError(
            f"{refusal}{certain:.0%} of its play departs from a logger that was deterministic there"
            " (probability 1). Log with a learner that explores at random, such as SquareCB or Exp3."
        )
    unseen = chances.mean(axis=0) * (np.bincount(played + 1, minlength=len(names) + 1)[1:] == 0)
    if unseen.sum() > _NEGLIGIBLE:
        raise InputError(
            f"{refusal}it plays the arm {names[unseen.argmax()]!r:.80}, which is never in the log."
        )
    weights = own / logged
    missing = _shortfall(weights)
    # A learner that gave an arm up did try it at first, which supports an estimate with a wider interval.
    if not weights.any() or (missing > _MOST_MISSING and _shortfall(weights[: len(weights) // 10 + 1]) > 0):
        raise InputError(
            f"{refusal}{1 - weights.mean():.0%} of its play is where the logger never or almost never went,"
            " or else the logged probabilities are wrong."
        )
    return float(max(certain, unseen.sum(), missing))


def _shortfall(weights: np.ndarray) -> float:
    """Beyond three standard errors. One more of the largest weight stands for those too rare to be drawn."""
    count = len(weights)
    return 1 - weights.mean() - 3 * np.hypot(weights.std() * count**0.5, max(weights.max(), 1)) / count


def _design(contexts: list[Any]) -> np.ndarray:
    """Standardised features for the reward model, commonest first. The estimate holds without them."""
    try:
        design = np.array(contexts, float).reshape(len(contexts), -1)[:, :_MOST_FEATURES]
    except (TypeError, ValueError, OverflowError):
        design = _named_design(contexts)
    design = design[:, (np.abs(design) < LARGEST_VALUE).all(axis=0)]  # None is NaN here.
    design = design[:, design.std(axis=0) > 0]
    return (design - design.mean(axis=0)) / design.std(axis=0)


def _named_design(contexts: list[Any]) -> np.ndarray:
    try:
        read = [read_features({"": each} if isinstance(each, str) else each) for each in contexts]
    except InputError:  # Something that only the policy understands.
        return np.zeros((len(contexts), 0))
    names = list(chain.from_iterable(names or range(len(values)) for names, values in read))
    common = {name: column for column, (name, _) in enumerate(Counter(names).most_common(_MOST_FEATURES))}
    rows = np.repeat(np.arange(len(read)), [len(values) for _, values in read])
    columns = np.fromiter(map(common.get, names, repeat(-1)), np.int64, len(names))
    design = np.zeros((len(read), len(common) + 1))  # The last column takes the rare ones.
    design[rows, columns] = np.fromiter(chain.from_iterable(values for _, values in read), float, len(names))
    return design[:, :-1]


def _doubly_robust(
    design: np.ndarray,
    chances: np.ndarray,
    played: np.ndarray,
    weights: np.ndarray,
    rewards: np.ndarray,
    ends: tuple[float, float],
) -> tuple[float, float]:
    """The estimate and its variance, with a ridge regression for each arm as the model.

    The estimate is a weighted sum of rewards, so its variance includes that of the model. That matters
    where a learning logger has all but given an arm up. Each arm's variance is padded as in `summary`.
    """
    count, variance = len(played), 0.0
    direct, corrections = np.zeros(count), 0.0
    for column in range(chances.shape[1]):
        (rows,), wanted = np.nonzero(played == column), chances[:, column]
        if not len(rows):
            direct += wanted * rewards.mean()
            continue
        terms = np.column_stack([np.ones(count), design[:, : len(rows) // _ROWS_A_FEATURE]])
        seen = terms[rows]
        solver = np.linalg.solve(seen.T @ seen + np.diag(np.arange(terms.shape[1]) > 0), seen.T)
        predicted = terms @ (solver @ rewards[rows])
        errors = rewards[rows] - predicted[rows]
        direct += wanted * predicted
        corrections += weights[rows] @ errors
        shares = (weights[rows] + (wanted @ terms - weights[rows] @ seen) @ solver) / count
        leverages = np.minimum(np.einsum("ij,ji->i", seen, solver), 0.5)
        # Rows with large shares are few, so each is taken to be at least as noisy as the arm's usual row.
        noise = np.square(errors / (1 - leverages))
        usual = (noise.sum() + Z_95**2 / 2 * np.square(np.subtract(ends, rewards[rows].mean())).sum()) / (
            len(rows) + Z_95**2
        )
        variance += max(np.square(shares) @ noise, np.square(shares).sum() * usual)
    return direct.mean() + corrections / count, variance + direct.var() / count
