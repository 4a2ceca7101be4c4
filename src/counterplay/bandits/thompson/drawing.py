"""Which group has the highest draw: exactly as if every arm drew, though most need not."""

import numpy as np

from counterplay.bandits.thompson.groups import Groups, log_scale
from counterplay.core.compiling import inlined, kernel
from counterplay.core.streams import HasStream, random_uniform

_FEW_ARMS = 4  # For these, skipping costs more than drawing.


@kernel
def draw_best_group(owner: HasStream, groups: Groups) -> int:
    best, highest = 0, 0.0
    for group in range(len(groups.sizes)):
        odds = _raise_record(owner, highest, groups.wins[group], groups.losses[group], groups.sizes[group])
        if odds > highest:
            best, highest = group, odds
    return best


@kernel
def _raise_record(owner: HasStream, record: float, wins: float, losses: float, arms: float) -> float:
    """The highest of `record` and the odds that each of `arms` draws.

    The log density of log odds is concave, so above the record it lies under its tangent there. The tail
    under that tangent has some mass m. Each arm proposes a point of that tail with chance m, and the point
    stands in the ratio of the density to the tangent. Arms that propose nothing are skipped together.
    """
    scale = log_scale(wins, losses) if arms > _FEW_ARMS else 0.0
    while arms > 0.0:
        height, slope, mass = 0.0, (losses * record - wins) / (1.0 + record), 1.0
        if arms > _FEW_ARMS and slope > 0.0:
            height = _log_density(record, wins, losses)
            mass = np.exp(scale + height) / slope
        if mass < 0.5:
            arms -= np.floor(_random_exponential(owner) / -np.log1p(-mass)) + 1.0
            if not arms >= 0.0:
                break
            fall = _random_exponential(owner)
            odds = record * np.exp(fall / slope)
            if _random_exponential(owner) > height - fall - _log_density(odds, wins, losses):
                record = odds
        else:
            record, arms = max(record, _random_gamma(owner, wins) / _random_gamma(owner, losses)), arms - 1.0
    return record


@inlined
def _log_density(odds: float, wins: float, losses: float) -> float:
    """Less its `log_scale`."""
    return -wins * np.log1p(1.0 / odds) - losses * np.log1p(odds)


@inlined
def _random_exponential(owner: HasStream) -> float:
    return -np.log(1.0 - random_uniform(owner))


@kernel
def _random_gamma(owner: HasStream, shape: float) -> float:
    """For shape ≥ 1, by Marsaglia and Tsang's squeeze on a polar-method normal."""
    centre = shape - 1.0 / 3.0
    spread = 1.0 / np.sqrt(9.0 * centre)
    while centre > 0.0:
        across, up = 2.0 * random_uniform(owner) - 1.0, 2.0 * random_uniform(owner) - 1.0
        radius = across * across + up * up
        if not 0.0 < radius < 1.0:
            continue
        normal = across * np.sqrt(-2.0 * np.log(radius) / radius)
        cube, square, test = (1.0 + spread * normal) ** 3, normal * normal, random_uniform(owner)
        if cube > 0.0 and (
            test < 1.0 - 0.0331 * square * square
            or np.log(test) < 0.5 * square + centre * (1.0 - cube + np.log(cube))
        ):
            return centre * cube
    return 0.0
