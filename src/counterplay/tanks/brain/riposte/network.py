"""The weights of one predictor, and its dense layers. `counterplay.riposte.model` is its twin in JAX."""

from typing import Annotated

from counterplay.core.compiling import kernel
from counterplay.core.records import Floats32, Record
from counterplay.tanks.brain.riposte.bins import BINS
from counterplay.tanks.brain.riposte.salvo import FEATURES

WIDTH = 64
KEY_SIZE = 12

# What a head of attention looks back on: where the target was on real waves, where it was on all waves,
# or where the bullets were that came to light.
REAL_VISITS, ALL_VISITS, BULLETS = range(3)
SOURCES = 3
CAPACITIES = (2048, 4096, 512)
HEAD_SOURCES = (REAL_VISITS, REAL_VISITS, ALL_VISITS, BULLETS, BULLETS)
HEADS = len(HEAD_SOURCES)
KEYS = HEADS * (KEY_SIZE + 1)  # Each key is followed by the logarithm of its salience.

# A forecast's logits are a weighted sum of channels, each a curve over the bins.
BLURS = 2 * HEADS  # each head's density, blurred in two ways
TAPS = 17
MARKS = 5  # head-on, stale head-on, linear and circular aim, and all that the target can reach
PRIORS = 4  # curves that the network draws
BINS_PER_KNOT = 3
KNOTS = BINS // BINS_PER_KNOT + 1
CHANNELS = BLURS + MARKS + PRIORS
OUTPUTS = CHANNELS + PRIORS * KNOTS
MARK_HALF_WIDTH = 2.0  # bins

PATIENCE = 40.0  # waves, before which the gradient step is held back
EVIDENCE_DECAY = 1.0 - 1.0 / 768


class Network(Record):
    """A layer's last row is its bias."""

    first: Annotated[Floats32, FEATURES + 1, WIDTH]
    second: Annotated[Floats32, WIDTH + 1, WIDTH]
    keying: Annotated[Floats32, FEATURES + WIDTH + 1, KEYS]
    output: Annotated[Floats32, WIDTH + 1, OUTPUTS]
    trusting: Annotated[Floats32, HEADS, CHANNELS]  # from how much each head found, to the channels' weights
    adapting: Annotated[
        Floats32, CHANNELS, CHANNELS
    ]  # and from the mean gradient so far, over its root mean square
    # The rest are positive.
    blurs: Annotated[Floats32, BLURS, TAPS]
    saturation: Annotated[Floats32, BLURS]
    doubt: Annotated[Floats32, HEADS]  # the weight of knowing nothing
    drift: Annotated[Floats32, HEADS]  # the squared distance that each later entry adds
    fading: Annotated[Floats32, HEADS]
    hit_salience: Annotated[Floats32, HEADS]
    damping: Annotated[Floats32, CHANNELS]  # of the gradient step


@kernel
def add_rows(rows: Floats32, first: int, inputs: Floats32, outputs: Floats32) -> None:
    """Adds `inputs` times the rows from `first` on. Row by row, so that it vectorises and rounds one way."""
    for place in range(len(inputs)):
        amount, row = inputs[place], rows[first + place]
        if amount != 0:
            for column in range(len(outputs)):
                outputs[column] += amount * row[column]


@kernel
def dense(layer: Floats32, inputs: Floats32, outputs: Floats32, rectify: bool) -> None:
    bias = layer[len(layer) - 1]
    for column in range(len(outputs)):
        outputs[column] = bias[column]
    add_rows(layer, 0, inputs, outputs)
    if rectify:
        for column in range(len(outputs)):
            if outputs[column] < 0:
                outputs[column] = 0.0
