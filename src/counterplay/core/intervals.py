"""95% confidence intervals over independent samples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Estimate(NamedTuple):
    """The bounds are None when one sample leaves them unknown."""

    mean: float
    low: float | None
    high: float | None


def mean_interval(samples: ArrayLike) -> Estimate:
    values = np.asarray(samples, float)
    return ratio_interval(values, np.ones_like(values))


def ratio_interval(numerators: ArrayLike, denominators: ArrayLike) -> Estimate:
    """Sum over sum, with Student's t on the delta method's standard error."""
    from scipy.special import stdtrit  # Slow to import, and many commands never need it.

    top, bottom = np.asarray(numerators, float), np.asarray(denominators, float)
    count, total = len(top), bottom.sum()
    ratio = float(top.sum() / total) if total else 0.0
    if count < 2 or not total:
        return Estimate(ratio, None, None)
    error = np.sqrt(np.square(top - ratio * bottom).sum() * count / (count - 1)) / total
    margin = float(stdtrit(count - 1, 0.975) * error)
    return Estimate(ratio, ratio - margin, ratio + margin)
