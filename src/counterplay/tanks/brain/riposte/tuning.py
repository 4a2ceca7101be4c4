"""Fine-tuning within a battle: one more curve, drawn by a last layer that starts at 0 and learns by SGD."""

import math
from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats32, Record
from counterplay.tanks.brain.riposte.bins import BINS
from counterplay.tanks.brain.riposte.network import BINS_PER_KNOT, KNOTS, WIDTH, dense
from counterplay.tanks.engine.rules import clamp


class Tuning(Record):
    layer: Annotated[Floats32, WIDTH + 1, KNOTS]
    knots: Annotated[Floats32, KNOTS]  # scratch


@inlined
def knot_and_share(place: int) -> tuple[int, float]:
    """The knot before a bin's middle, and how far that is on the way to the next."""
    return place // BINS_PER_KNOT, (place % BINS_PER_KNOT + 0.5) / BINS_PER_KNOT


@kernel
def bend(tuning: Tuning, inputs: Floats32, density: Floats32, bent: Floats32) -> None:
    """Fills `bent` with `density`, reweighted by the curve that the layer draws from `inputs`."""
    dense(tuning.layer, inputs, tuning.knots, False)
    total = 1e-30
    for place in range(BINS):
        knot, share = knot_and_share(place)
        height = (1.0 - share) * tuning.knots[knot] + share * tuning.knots[knot + 1]
        bent[place] = density[place] * math.exp(clamp(height, -30.0, 30.0))
        total += bent[place]
    for place in range(BINS):
        bent[place] /= total


@kernel
def tune(tuning: Tuning, inputs: Floats32, bent: Floats32, outcome: Floats32, rate: float) -> None:
    """One step up the log-likelihood of the bins in `outcome`, for a wave that was foretold as `bent`."""
    total, slopes = 1e-6, tuning.knots
    for place in range(BINS):
        total += outcome[place]
    if total < 0.5:
        return
    # Divided by the inputs' squared length, one rate suits weights at any stage of training.
    length = 1.0
    for row in range(WIDTH):
        length += float(inputs[row]) * float(inputs[row])
    for knot in range(KNOTS):
        slopes[knot] = 0.0
    for place in range(BINS):
        knot, share = knot_and_share(place)
        error = rate / length * (outcome[place] / total - bent[place])
        slopes[knot] += (1.0 - share) * error
        slopes[knot + 1] += share * error
    for row in range(WIDTH + 1):
        amount = float(inputs[row]) if row < WIDTH else 1.0
        for knot in range(KNOTS):
            tuning.layer[row, knot] += amount * slopes[knot]
