"""Learn to beat opponents that adapt to you."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from counterplay.core.errors import InputError
    from counterplay.study.definition import load_study
    from counterplay.study.running import run_study
    from counterplay.tanks.conformance.verify import verify
    from counterplay.training.battles import battle
    from counterplay.training.entrants import in_turns
    from counterplay.training.evaluation import evaluate
    from counterplay.training.exporting import export
    from counterplay.training.run import Run, load_run
    from counterplay.training.teams import train
    from counterplay.training.tournaments.running import tournament

__all__ = [
    "InputError",
    "Run",
    "battle",
    "evaluate",
    "export",
    "in_turns",
    "load_run",
    "load_study",
    "run_study",
    "tournament",
    "train",
    "verify",
]

# Loaded on first use, so that `import counterplay.bandits` does not pay for the tank game.
_HOMES = {
    "InputError": "core.errors",
    "Run": "training.run",
    "battle": "training.battles",
    "evaluate": "training.evaluation",
    "export": "training.exporting",
    "in_turns": "training.entrants",
    "load_run": "training.run",
    "load_study": "study.definition",
    "run_study": "study.running",
    "tournament": "training.tournaments.running",
    "train": "training.teams",
    "verify": "tanks.conformance.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'counterplay' has no attribute {name!r}")
    return getattr(importlib.import_module(f"counterplay.{_HOMES[name]}"), name)
