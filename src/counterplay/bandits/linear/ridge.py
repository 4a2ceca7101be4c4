"""A ridge regression of reward on features for each arm, whose penalty follows each feature's scale.

Between fits, Sherman and Morrison's formula keeps each inverse current. A fit starts again from the sums,
so rounding errors do not build up. A decision and its answer enter apart, which is exact for joint features.
"""

from typing import NamedTuple

import numpy as np

from counterplay.bandits.linear import lone
from counterplay.bandits.linear import places as at
from counterplay.bandits.linear.entries import count_entries, entry_at
from counterplay.bandits.linear.triangles import add, add_square, dot, multiply, pair_up, sweep, triangle
from counterplay.bandits.scratch import row_of, viewing
from counterplay.bandits.state import State
from counterplay.core.compiling import inlined, kernel
from counterplay.core.jit.memory import array_at

# A feature's penalty is this × its standard deviation × its range × the number of terms. The last keeps
# the prior on a prediction the same however many features there are.
PENALTY = 0.05
# Each arm has this many imagined plays at the average context. They paid HOPE × ln(t + 150), which is 1 at
# first, so that every arm is tried, and an unlucky one is tried again.
IMAGINED_PLAYS, HOPE = 0.3, 0.2
_LONGEST_GAP = 2**16  # Contexts between fits.
# A penalty that has grown this much calls for a fit soon, or at once.
_STALE, _UNSOUND = 4.0, 1e4
_LEAST_PENALTY = 1e-250


class Model(NamedTuple):
    """One arm's row."""

    weights: np.ndarray
    moments: np.ndarray
    covariance: np.ndarray
    products: np.ndarray


@viewing
def _model_of(state: State, slot: int) -> Model:
    terms, row = int(state.work[at.TERMS]), state.head.table_at + 8 * slot * state.head.width
    cells = triangle(terms)
    return Model(
        array_at(row, (terms,), np.float64),
        array_at(row + 8 * terms, (terms,), np.float64),
        array_at(row + 16 * terms, (cells,), np.float64),
        array_at(row + 16 * terms + 8 * cells, (cells,), np.float64),
    )


@viewing
def _statistic(state: State, which: int) -> np.ndarray:
    terms = int(state.work[at.TERMS])
    return array_at(state.head.work_at + 8 * (at.SCALARS + which * terms), (terms,), np.float64)


@viewing
def _scratch(state: State) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for the context's terms, another vector, and a triangle."""
    terms = int(state.work[at.TERMS])
    start = state.head.work_at + 8 * (state.head.work_size - 2 * terms - triangle(terms))
    return (
        array_at(start, (terms,), np.float64),
        array_at(start + 8 * terms, (terms,), np.float64),
        array_at(start + 16 * terms, (triangle(terms),), np.float64),
    )


@kernel
def _gather(state: State, terms: np.ndarray) -> None:
    shifts, means = _statistic(state, at.SHIFT), _statistic(state, at.MEAN)
    is_average = len(state.memo) == state.work[at.IS_NAMED]
    for term in range(len(terms)):
        terms[term] = means[term] if is_average else -shifts[term]
    terms[0] = 1.0
    for place in range(count_entries(state)):
        term, value = entry_at(state, place)
        if 0 < term < len(terms):
            terms[term] += value


@kernel
def predict(state: State, scores: np.ndarray, optimism: float) -> None:
    """Each available arm's predicted reward, plus `optimism` times the prediction's standard error."""
    terms, _, pairs = _scratch(state)
    _gather(state, terms)
    if optimism:
        pair_up(terms, pairs)
    variances = row_of(state, at.VARIANCES)
    lone.predict_all(state, scores, variances)
    for place, slot in enumerate(state.awake):
        model = _model_of(state, slot)
        scores[place] += dot(model.weights, terms)
        if optimism:
            scores[place] += optimism * np.sqrt(max(0.0, variances[place] + dot(model.covariance, pairs)))


@inlined
def reward_spread(state: State) -> float:
    """The standard deviation of all rewards so far, which starts at the most that it can be."""
    work = state.work
    squares = work[at.REWARD_SQUARES] - work[at.REWARDS] ** 2 / max(work[at.PLAYS], 1.0)
    return np.sqrt((max(squares, 0.0) + 1.0) / (work[at.PLAYS] + 4.0))


@kernel
def note_context(state: State) -> None:
    """Counts the context towards each feature's scale, and fits again if that is due."""
    work, terms = state.work, _scratch(state)[0]
    if not work[at.CONTEXTS]:
        _gather(state, terms)
        for term in range(1, len(terms)):
            _statistic(state, at.SHIFT)[term] = terms[term]
    _gather(state, terms)
    work[at.CONTEXTS] += 1.0
    means, deviations = _statistic(state, at.MEAN), _statistic(state, at.DEVIATIONS)
    lowest, highest = _statistic(state, at.LOWEST), _statistic(state, at.HIGHEST)
    share = 1.0 / work[at.CONTEXTS]
    for term in range(len(terms)):
        step = terms[term] - means[term]
        means[term] += step * share
        deviations[term] += step * (terms[term] - means[term])
        lowest[term], highest[term] = min(lowest[term], terms[term]), max(highest[term], terms[term])
    lone.note_scales(state)
    if _is_fit_due(state):
        for term in range(1, len(terms)):
            _statistic(state, at.PENALTY)[term] = _penalty(state, term)
        work[at.LAST_FIT] = work[at.CONTEXTS]
        for slot in range(state.head.count):
            _fit(state, _model_of(state, slot))


@kernel
def refresh(state: State) -> None:
    for slot in range(state.head.count):
        if state.arms[slot].is_new:
            _fit(state, _model_of(state, slot))


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    work, model = state.work, _model_of(state, state.head.slot)
    work[at.PLAYS] += plays
    work[at.REWARDS] += reward
    work[at.REWARD_SQUARES] += reward * reward
    terms, gain, _ = _scratch(state)
    _gather(state, terms)
    multiply(model.covariance, terms, gain)
    variance, shrinking, target, error = max(0.0, dot(terms, gain)), 1.0, reward, reward
    if plays:
        shrinking, target = 1.0 / (1.0 + variance), reward - lone.predict_chosen(state)[0]
        error = target - dot(model.weights, terms)
        add_square(model.covariance, gain, -shrinking)
        add_square(model.products, terms, 1.0)
    add(model.weights, gain, shrinking * error)
    add(model.moments, terms, target)
    if work[at.LONE_ROOM]:
        lone.correct(state, plays, error * max(0.0, 1.0 - variance * shrinking))


@inlined
def _penalty(state: State, term: int) -> float:
    """0 leaves out a feature that has not varied."""
    variance = _statistic(state, at.DEVIATIONS)[term] / state.work[at.CONTEXTS]
    reach = _statistic(state, at.HIGHEST)[term] - _statistic(state, at.LOWEST)[term]
    penalty = PENALTY * state.work[at.TERMS] * state.work[at.RIDGE] * np.sqrt(variance) * reach
    return penalty if penalty > _LEAST_PENALTY else 0.0


@kernel
def _is_fit_due(state: State) -> bool:
    """A fit costs about as much as a step for each term, so a scale that is merely stale waits that long."""
    work, fitted = state.work, _statistic(state, at.PENALTY)
    since = work[at.CONTEXTS] - work[at.LAST_FIT]
    if since >= min(work[at.LAST_FIT], _LONGEST_GAP):
        return True
    has_waited, is_due = since >= min(work[at.LAST_FIT] / 4, 4 * len(fitted)), False
    for term in range(1, len(fitted)):
        limit = fitted[term] * _STALE if has_waited else fitted[term] * _UNSOUND or np.inf
        is_due |= _penalty(state, term) > limit
    return is_due


@kernel
def _fit(state: State, model: Model) -> None:
    penalties, inverse = _statistic(state, at.PENALTY), model.covariance
    average, column, _ = _scratch(state)
    hope = HOPE * np.log(state.work[at.LAST_FIT] + 150.0)
    for term in range(len(average)):
        average[term] = _statistic(state, at.MEAN)[term] if term else 1.0
    for cell in range(len(inverse)):
        inverse[cell] = model.products[cell]
    add_square(inverse, average, IMAGINED_PLAYS)
    for term in range(len(average)):
        inverse[triangle(term) + term] += penalties[term]
    for pivot in range(len(average)):
        sweep(inverse, pivot, penalties[pivot] if pivot else IMAGINED_PLAYS, column)
    for cell in range(len(inverse)):
        inverse[cell] = -inverse[cell]
    for term in range(len(average)):
        average[term] = model.moments[term] + hope * average[term]
    multiply(inverse, average, model.weights)
