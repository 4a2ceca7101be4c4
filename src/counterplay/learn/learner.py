"""What every method shares: counting the budget, the learning rate's fall, and stopping at a NaN."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from counterplay.core.errors import InputError
from counterplay.learn.device import refuse_after_fork
from counterplay.learn.network import Network, initial_parameters
from counterplay.learn.objective import Coefficients, new_optimiser
from counterplay.learn.settings import LearnSettings, Settings, parse_settings
from counterplay.learn.shards import spread_over
from counterplay.learn.state import State
from counterplay.learn.tasks import DivergedError, Parameters, Tasks
from counterplay.learn.update import Update


class Learner(ABC):
    """A learner keeps nothing between updates: whatever must last is in the State.

    >>> from counterplay.learn import LearnSettings, Navigation
    >>> class Idle(Learner):
    ...     def improve(self, state, update):
    ...         update.play("train", [(task, state.parameters, n) for task, n in update.share_out(None)])
    ...         return state
    >>> learner = Idle(Navigation(), LearnSettings())
    >>> state, metrics = learner.step(learner.start())
    >>> state.episodes
    100
    """

    Options: ClassVar[type[Settings]] = Settings  # A method's own settings, which it finds in `self.options`.

    def __init__(self, tasks: Tasks, settings: LearnSettings) -> None:
        refuse_after_fork()
        if len(set(tasks.names)) < len(tasks.names):
            raise InputError(f"Each task needs a name of its own, not {', '.join(tasks.names)}.")
        self.tasks, self.settings = tasks, settings
        self.options: Any = parse_settings(self.Options, settings.options)
        self.network = Network(tasks.spec, settings.hidden_sizes)
        self.coefficients = Coefficients.of(settings)
        self.first_parameters: Parameters | None = None  # By default, an untrained policy's.
        self.threads = 1  # Those that learning may use, which change no result.

    def initial_memory(self) -> dict[str, np.ndarray]:
        return {}

    @abstractmethod
    def improve(self, state: State, update: Update) -> State:
        """Play exactly `update.episodes` episodes and learn from them. The counters are advanced for you."""

    def start(self) -> State:
        parameters = initial_parameters(self.tasks.spec, self.settings.hidden_sizes, self.settings.seed)
        if self.first_parameters is not None:
            parameters = self.network.unflatten(self.network.flatten(self.first_parameters))
            check_finite(*parameters.values())
        return State(parameters, new_optimiser(self.network.flatten(parameters)), self.initial_memory())

    def step(self, state: State) -> tuple[State, dict[str, Any]]:
        """The state after one more update, and that update's metrics."""
        episodes = min(self.settings.episodes_per_update, self.settings.episodes - state.episodes)
        update = Update(self.tasks, self.settings.seed, state.updates, episodes)
        with spread_over(self.threads):
            improved = self.improve(state, update)
        if (played := sum(played.episodes for played in update.played)) != episodes:
            raise RuntimeError(f"{type(self).__name__} played {played} episodes of its {episodes}.")
        check_finite(*improved.parameters.values(), *improved.optimiser.values())
        counters: dict[str, Any] = {
            "updates": state.updates + 1,
            "episodes": state.episodes + episodes,
            "samples": state.samples + sum(played.samples for played in update.played),
        }
        return replace(improved, **counters), counters | update.summary()

    def rate_share(self, state: State) -> float:
        return 1 - (1 - self.settings.final_rate_share) * state.episodes / self.settings.episodes

    def moved(self, state: State, vector: Any, optimiser: dict[str, Any]) -> State:
        """`state` with the optimiser's results, as NumPy arrays."""
        moments = {name: np.array(array) for name, array in optimiser.items()}
        return replace(state, parameters=self.network.unflatten(np.array(vector)), optimiser=moments)


def make_learner(tasks: Tasks, settings: LearnSettings) -> Learner:
    from counterplay.learn.methods import find_method  # It imports this module.

    return find_method(settings).learner(tasks, settings)


def check_finite(*arrays: np.ndarray) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise DivergedError(
            "Learning gave NaN or infinite weights. Use a smaller learning rate or step size, "
            "or scale the observations to about 1."
        )
