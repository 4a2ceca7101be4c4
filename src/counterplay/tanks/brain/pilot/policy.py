"""Control levels and policies, as the plain data that fields a pilot."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from counterplay.core.errors import InputError, check_range, match_name
from counterplay.tanks.brain.pilot import network, state
from counterplay.tanks.brain.pilot.state import Pilot
from counterplay.tanks.engine.state import Tank

LEVELS = {"tactical": state.TACTICAL, "raw": state.RAW, "held": state.RAW}
DEFAULT_PERIOD = 8


@dataclass(frozen=True)
class Controls:
    """On its own, this fields a tank whose actions the caller supplies."""

    level: str = "tactical"
    period: int = DEFAULT_PERIOD  # turns between decisions, but for `raw` orders, which come every turn
    remembers: bool = False  # whether the observation includes the memory of the opponent

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", match_name(self.level, LEVELS, "control level"))
        check_range("The number of turns between decisions", self.period, 1, 1000)
        if self.level == "raw":
            object.__setattr__(self, "period", 1)

    @property
    def observation_size(self) -> int:
        return state.SIZE_WITH_MEMORY if self.remembers else state.SIZE_WITHOUT_MEMORY

    @property
    def choices(self) -> tuple[int, ...]:
        return state.TACTICAL_CHOICES if self.level == "tactical" else ()

    @property
    def action_size(self) -> int:
        return len(self.choices) or state.RAW_ORDERS

    @property
    def output_size(self) -> int:
        return sum(self.choices) or state.RAW_ORDERS

    def install(self, pilot: Pilot, tank: Tank) -> None:
        pilot.controls, pilot.period, pilot.remembers = LEVELS[self.level], self.period, self.remembers
        tank.advanced, tank.shares_scans, tank.reads_bearings = True, tank.teammates != 0, False


@dataclass(frozen=True, eq=False)
class Policy:
    """A ReLU network `w0, b0, w1, b1, ...` of logits or, for raw controls, of means beside `log_std`."""

    parameters: Mapping[str, np.ndarray]
    controls: Controls

    @cached_property
    def packed(self) -> tuple[np.ndarray, list[int]]:
        layers: list[tuple[np.ndarray, np.ndarray]] = []
        inputs = self.controls.observation_size
        while (weights := self.parameters.get(f"w{len(layers)}")) is not None:
            biases = self.parameters.get(f"b{len(layers)}", np.zeros(()))
            if biases.ndim != 1 or weights.shape != (inputs, len(biases)):
                raise InputError(f"Layer {len(layers)} of the policy does not fit its {inputs} inputs.")
            check_range("A layer's width", len(biases), 1, network.MAX_WIDTH)
            layers.append((weights, biases))
            inputs = len(biases)
        check_range("The number of layers", len(layers), 1, network.MAX_LAYERS)
        log_std = self.parameters.get("log_std", np.zeros(0))
        if inputs != self.controls.output_size or log_std.shape != (0 if self.controls.choices else inputs,):
            raise InputError(f"The policy's outputs do not fit {self.controls.level} controls.")
        vector, sizes = network.pack(layers, log_std)
        if not np.isfinite(vector).all():
            raise InputError("The policy's weights hold NaN or infinity.")
        return vector, sizes
