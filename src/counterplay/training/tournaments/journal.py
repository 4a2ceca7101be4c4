"""The battles that a tournament has played: a line of JSON each, so that a kill loses at most the last."""

import json
import threading
from contextlib import suppress
from pathlib import Path

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from counterplay.training.stored import Stored, check_format

FORMAT = 1


class Totals(Stored):
    """Of one side over one battle."""

    score: NonNegativeFloat
    rounds_won: NonNegativeInt
    shots: NonNegativeInt
    hits: NonNegativeInt
    # Only the real game gives the rest. Each is summed over the side's robots, up to the deciding turns.
    turns: NonNegativeInt = 0
    skipped_turns: NonNegativeInt = 0
    thinking_seconds: NonNegativeFloat = 0.0
    disabled_rounds: NonNegativeInt = 0


class Outcome(Stored):
    format: int = FORMAT
    key: str
    names: tuple[str, str]
    seed: int
    sides: tuple[Totals, Totals]
    allowance_ms: PositiveFloat | None = None  # the limit on a turn's thinking


class Journal:
    def __init__(self, path: Path) -> None:
        self.path, self._writing = path, threading.Lock()
        self.outcomes: dict[str, Outcome] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        text = path.read_text("utf-8-sig", "replace")
        for line in text.splitlines():
            # A line that was cut short or damaged is only a battle to play again.
            with suppress(json.JSONDecodeError, KeyError, TypeError, RecursionError):
                check_format(json.loads(line)["format"], FORMAT, path)
            with suppress(ValueError):
                outcome = Outcome.model_validate_json(line)
                self.outcomes[outcome.key] = outcome
        if text and not text.endswith("\n"):
            self._append("\n")

    def add(self, outcome: Outcome) -> None:
        self.outcomes[outcome.key] = outcome
        self._append(json.dumps(outcome.model_dump()) + "\n")

    def _append(self, text: str) -> None:
        with self._writing, self.path.open("a", encoding="utf-8") as file:
            file.write(text)
