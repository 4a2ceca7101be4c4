"""The bins of guess factors over which Riposte foretells."""

from counterplay.core.compiling import inlined
from counterplay.tanks.brain.waves import Wave, factor_of_tangent
from counterplay.tanks.engine.rules import clamp

BINS = 96
WIDEST_FACTOR = 1.2
BINS_PER_FACTOR = BINS / (2 * WIDEST_FACTOR)
# Shadows are narrower than a bin, so danger is held in slivers.
SLIVERS_PER_BIN = 4
SLIVERS = BINS * SLIVERS_PER_BIN


@inlined
def place_of(factor: float) -> float:
    """Its whole part is the factor's bin."""
    return clamp((factor + WIDEST_FACTOR) * BINS_PER_FACTOR, 0.0, BINS - 1e-6)


@inlined
def factor_at(place: float) -> float:
    return place / BINS_PER_FACTOR - WIDEST_FACTOR


@inlined
def place_of_tangent(wave: Wave, tangent: float) -> float:
    return place_of(factor_of_tangent(wave, tangent))


@inlined
def covered_bins(wave: Wave) -> tuple[int, int]:
    """The range of bins, never empty, whose middles would have hit the target of a wave that has passed."""
    first = min(int(place_of_tangent(wave, wave.low) + 0.5), BINS - 1)
    return first, max(int(place_of_tangent(wave, wave.high) + 0.5), first + 1)
