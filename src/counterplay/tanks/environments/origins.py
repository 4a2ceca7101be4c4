"""Tracing an observation to the environment that gave it, which its numbers alone do not tell."""

import weakref
from typing import Protocol

import numpy as np

from counterplay.tanks.brain.pilot.policy import Controls
from counterplay.tanks.engine.setup import Conditions


class Source(Protocol):
    controls: Controls
    conditions: Conditions
    observations: np.ndarray  # The latest, [battles, learners, features].


_sources: weakref.WeakValueDictionary[int, Source] = weakref.WeakValueDictionary()


def register(source: Source) -> None:
    _sources[id(source)] = source


def live_sources() -> list[Source]:
    return [source for reference in _sources.valuerefs() if (source := reference()) is not None]


def has_given(source: Source, observation: np.ndarray) -> bool:
    """Whether this is one of its latest observations. Zeros are what it holds before its first."""
    if source.observations.shape[-1] != len(observation) or not observation.any():
        return False
    telling = observation.argmax()
    alike = source.observations[source.observations[..., telling] == observation[telling]]
    return bool((alike == observation).all(axis=-1).any())
