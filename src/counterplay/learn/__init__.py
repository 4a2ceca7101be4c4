"""PPO and meta-learners for any family of tasks. Knows no game; importing it does not load JAX."""

from counterplay.learn.network import Network, act, initial_parameters
from counterplay.learn.settings import METHODS, LearnSettings
from counterplay.learn.tasks import Batch, DivergedError, Parameters, Request, Spec, Tasks

__all__ = [
    "METHODS",
    "Batch",
    "DivergedError",
    "LearnSettings",
    "Network",
    "Parameters",
    "Request",
    "Spec",
    "Tasks",
    "act",
    "initial_parameters",
]
