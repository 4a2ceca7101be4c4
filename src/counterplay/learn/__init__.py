"""PPO and meta-learners for any family of tasks. Knows no game; importing it does not load JAX."""

import importlib
from typing import TYPE_CHECKING, Any

from counterplay.learn.navigation import Navigation
from counterplay.learn.network import Network, act, initial_parameters
from counterplay.learn.settings import METHODS, LearnSettings, Settings
from counterplay.learn.state import State
from counterplay.learn.tasks import Batch, DivergedError, Parameters, Request, Spec, Tasks
from counterplay.learn.update import Update

if TYPE_CHECKING:
    from counterplay.learn.adaptive import Adaptive
    from counterplay.learn.e_maml import EMAML
    from counterplay.learn.gymnasium_tasks import GymnasiumTasks
    from counterplay.learn.learner import Learner
    from counterplay.learn.maml import MAML
    from counterplay.learn.mwl_maml import MWLMAML
    from counterplay.learn.ppo import PPO
    from counterplay.learn.tuning import adaptation_stages

__all__ = [
    "EMAML",
    "MAML",
    "METHODS",
    "MWLMAML",
    "PPO",
    "Adaptive",
    "Batch",
    "DivergedError",
    "GymnasiumTasks",
    "LearnSettings",
    "Learner",
    "Navigation",
    "Network",
    "Parameters",
    "Request",
    "Settings",
    "Spec",
    "State",
    "Tasks",
    "Update",
    "act",
    "adaptation_stages",
    "initial_parameters",
]

# Loaded on first use, since they load JAX or Gymnasium.
_HOMES = {
    "Adaptive": "adaptive",
    "EMAML": "e_maml",
    "GymnasiumTasks": "gymnasium_tasks",
    "Learner": "learner",
    "MAML": "maml",
    "MWLMAML": "mwl_maml",
    "PPO": "ppo",
    "adaptation_stages": "tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'counterplay.learn' has no attribute {name!r}")
    return getattr(importlib.import_module(f"counterplay.learn.{_HOMES[name]}"), name)
