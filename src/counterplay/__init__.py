"""Learn to beat opponents that adapt to you."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from counterplay.core.errors import InputError
    from counterplay.study.definition import load_study
    from counterplay.study.running import run_study
    from counterplay.tanks.conformance.verify import verify
    from counterplay.tanks.play.battle_log import BattleLog
    from counterplay.training.battles import battle
    from counterplay.training.entrants import in_turns
    from counterplay.training.evaluation import evaluate
    from counterplay.training.exporting import export
    from counterplay.training.folder import RunFolder
    from counterplay.training.loop import train_tasks
    from counterplay.training.report import write_report
    from counterplay.training.run import Run, load_run
    from counterplay.training.teams import train
    from counterplay.training.tournaments.running import tournament

__all__ = [
    "BattleLog",
    "InputError",
    "Run",
    "RunFolder",
    "battle",
    "evaluate",
    "export",
    "in_turns",
    "load_run",
    "load_study",
    "run_study",
    "tournament",
    "train",
    "train_tasks",
    "verify",
    "write_report",
]

# Loaded on first use, so that `import counterplay.bandits` does not pay for the tank game.
_HOMES = {
    "BattleLog": "tanks.play.battle_log",
    "InputError": "core.errors",
    "Run": "training.run",
    "RunFolder": "training.folder",
    "battle": "training.battles",
    "evaluate": "training.evaluation",
    "export": "training.exporting",
    "in_turns": "training.entrants",
    "load_run": "training.run",
    "load_study": "study.definition",
    "run_study": "study.running",
    "tournament": "training.tournaments.running",
    "train": "training.teams",
    "train_tasks": "training.loop",
    "verify": "tanks.conformance.verify",
    "write_report": "training.report",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("counterplay")
    if name not in _HOMES:
        raise AttributeError(f"module 'counterplay' has no attribute {name!r}")
    return getattr(importlib.import_module(f"counterplay.{_HOMES[name]}"), name)
