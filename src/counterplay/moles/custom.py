"""Adversaries that users bring: a table of losses, or a Python function."""

import inspect
import numbers
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from counterplay.core.compiling import kernel
from counterplay.core.errors import InputError
from counterplay.core.whole_numbers import as_whole
from counterplay.moles.board import Adversary, Board, place_mole
from counterplay.moles.setup import Setup

Rule = Callable[[list[int], int, np.random.Generator], Any]


@kernel
def hide_by_table(board: Board) -> None:
    start = board.head.round * board.head.arms % len(board.memory)
    for arm in range(board.head.arms):
        if board.memory[start + arm] < 1.0:
            place_mole(board, arm, 1.0 - board.memory[start + arm])


class LossTable(Adversary):
    """A row of losses a round, from `as_losses`. After the last row it starts again."""

    rule = hide_by_table

    def __init__(self, setup: Setup, seed: int | None, losses: np.ndarray) -> None:
        if losses.shape[1] != setup.arms:
            raise InputError(f"The table has {losses.shape[1]} holes, not {setup.arms}. Leave `holes` out.")
        self._losses = losses
        super().__init__(setup, seed)

    def new_memory(self) -> np.ndarray:
        return self._losses.reshape(-1)


class Placed(Adversary):
    """Moles placed from Python, before each round."""

    rule = hide_by_table

    def new_memory(self) -> np.ndarray:
        return np.ones(self.setup.arms)

    def place(self, moles: Any) -> None:
        """Takes the mole's hole, None for no mole, or a loss for each hole."""
        if moles is None or isinstance(moles, numbers.Number):
            hole = None if moles is None else as_whole("The mole's hole", moles, 0, self.setup.arms - 1)
            self.memory[:] = 1.0
            if hole is not None:
                self.memory[hole] = 0.0
            return
        losses = as_losses([moles])
        if losses.size != self.setup.arms:
            raise InputError(f"Expected a loss for each of {self.setup.arms} holes, not {losses.size}.")
        self.memory[:] = losses[0]


class Function(Placed):
    """Asks `hide(strikes, holes, random)` each round for what `place` takes."""

    def __init__(self, setup: Setup, seed: int | None, hide: Rule) -> None:
        super().__init__(setup, seed)
        random = np.random.default_rng(self.head["stream"])
        self.prepare = lambda strikes: self.place(hide(strikes, setup.holes, random))

    def arms_to_replay(self) -> range:
        return range(self.setup.arms)


def as_rule(hide: Any) -> Rule:
    try:
        inspect.signature(hide).bind([], 0, None)
    except (TypeError, ValueError):
        raise InputError("An adversary must be a function hide(strikes, holes, random).") from None
    return hide


def read_rule(path: Path) -> Rule:
    """Runs the file, which must define `hide`."""
    try:
        hide = runpy.run_path(str(path)).get("hide")
    except Exception as error:
        raise InputError(f"{path} could not be run: {error!r}.") from error

    def explained(*arguments: Any) -> Any:
        try:
            return rule(*arguments)
        except Exception as error:
            raise InputError(
                f"hide() in {path} failed in round {len(arguments[0]) + 1}: {error!r}."
            ) from error

    rule = as_rule(hide)
    return explained


def as_losses(table: Any) -> np.ndarray:
    try:
        losses = np.array(table, float, order="C")
    except (TypeError, ValueError):
        losses = np.zeros(0)
    if losses.ndim != 2 or not losses.size:
        raise InputError("Losses must be numbers in rows of equal length: a row a round, a column a hole.")
    wrong = losses[~((losses >= 0) & (losses <= 1))]
    if len(wrong):
        raise InputError(f"Losses must be from 0 to 1, not {wrong[0]}.")
    return losses
