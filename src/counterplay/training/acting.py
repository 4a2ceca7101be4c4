"""A trained network acting on an environment's observations."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.errors import InputError
from counterplay.learn.network import act
from counterplay.learn.tasks import Spec
from counterplay.tanks.brain.pilot.policy import Controls, Policy
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.environments import origins
from counterplay.tanks.play.scoring import field_of

_WITH_MEMORY = Controls(remembers=True).observation_size


def spec_of(controls: Controls) -> Spec:
    return Spec(controls.observation_size, controls.choices, 0 if controls.choices else controls.action_size)


class Actor:
    def __init__(self, name: str, policy: Policy, trained_for: Conditions, seed: int) -> None:
        self._name, self._policy, self._trained_for = name, policy, trained_for
        self._spec, self._random = spec_of(policy.controls), np.random.default_rng(seed)

    def act(self, observation: ArrayLike, random: np.random.Generator | None) -> np.ndarray:
        try:
            spec, seen = self._spec, np.asarray(observation, np.float32)
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"An observation must be an array of numbers, not {observation!r:.80}."
            ) from None
        if not isinstance(random, np.random.Generator | None):
            raise InputError(f"random must be a NumPy Generator, not {random!r:.80}.")
        sizes = {spec.observation_size, _WITH_MEMORY}
        if seen.ndim == 0 or seen.shape[-1] not in sizes:
            raise InputError(
                f"{self._name} takes observations of {' or '.join(map(str, sorted(sizes)))} numbers, as "
                f"an environment with memory=True gives. This one has shape {seen.shape}."
            )
        if not np.isfinite(seen).all():
            raise InputError("The observation holds NaN or infinity.")
        rows = seen.reshape(-1, seen.shape[-1])
        if len(rows):
            self._check_source(rows[0])
        parameters = dict(self._policy.parameters)
        actions, _ = act(parameters, spec, rows[:, : spec.observation_size], random or self._random)
        actions = actions.astype(np.int64) if spec.choices else actions.clip(-1, 1)
        return actions.reshape(*seen.shape[:-1], spec.action_size)

    def _check_source(self, observation: np.ndarray) -> None:
        """Other controls give an action another meaning. Other rules or another field are a fair test."""
        if all(map(self._suits, sources := origins.live_sources())):
            return
        givers = [source for source in sources if origins.has_given(source, observation)]
        if givers and not any(map(self._has_our_controls, givers)):
            own, theirs = self._policy.controls, givers[0].controls
            raise InputError(
                f"{self._name} was trained with controls={own.level!r} and period={own.period}, but this "
                f"observation is from an environment with controls={theirs.level!r} and "
                f"period={theirs.period}. Give the environment the run's own."
            )
        if givers and not any(map(self._suits, givers)):
            trained, played = (
                f"{one.rules} rules on {field_of(one)}" for one in (self._trained_for, givers[0].conditions)
            )
            warnings.warn(
                f"{self._name} was trained for {trained}, and is acting under {played}.", stacklevel=4
            )

    def _has_our_controls(self, source: origins.Source) -> bool:
        own = self._policy.controls
        return (source.controls.level, source.controls.period) == (own.level, own.period)

    def _suits(self, source: origins.Source) -> bool:
        return self._has_our_controls(source) and source.conditions == self._trained_for
