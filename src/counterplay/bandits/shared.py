"""EXP3 in which neighbouring arms share evidence, without the bias of smearing an update."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, Unpack

import numpy as np

from counterplay.bandits import vectors, weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import Arm, Arms, as_name, as_names, refuse_table
from counterplay.bandits.exp3 import EPOCH_COST
from counterplay.bandits.memory import Layout
from counterplay.bandits.scratch import chances_of, read_column, row_address, row_of, viewing
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import inlined, kernel
from counterplay.core.errors import InputError
from counterplay.core.jit.memory import array_at
from counterplay.core.whole_numbers import as_whole

MAX_NEIGHBOURS = 26
# Columns of the table: the losses of the arm's two experts, then the slots of its patch, which is
# the arm and its neighbours.
ALONE, SPREAD, PATCH_SIZE, PATCH = range(4)
_LEAST_ROOM = 8
# Scratch rows: the weight of each SPREAD expert, and by slot, each available arm's place.
SPREAD_WEIGHTS, PLACES = 1, 2


@inlined
def _member(state: State, slot: int, index: int) -> int:
    return min(max(int(state.table[slot, PATCH + index]), 0), state.head.count - 1)


@inlined
def _patch_size(state: State, slot: int) -> int:
    return min(int(state.table[slot, PATCH_SIZE]), state.head.width - PATCH)


@viewing
def _places(state: State) -> np.ndarray:
    return array_at(row_address(state.head, PLACES), (state.head.count,), np.uint64)


@inlined
def _note_places(state: State) -> None:
    for place in range(state.head.awake_count):
        _places(state)[state.awake[place]] = place


@inlined
def _place_of(state: State, slot: int) -> int:
    """-1 for an unavailable arm. What the row holds for one is left over, and never leads back to it."""
    if not state.head.awake_count:
        return slot
    place = _places(state)[slot]
    return int(np.int64(place)) if place < len(state.awake) and state.awake[place] == slot else -1


@inlined
def _awake_in_patch(state: State, slot: int) -> int:
    if not state.head.awake_count:
        return _patch_size(state, slot)
    count = 0
    for index in range(_patch_size(state, slot)):
        count += _place_of(state, _member(state, slot, index)) >= 0
    return count


@kernel
def refresh(state: State) -> None:
    state.head.rate = weights.standard_rate(2 * state.head.count, state.head.count, state.head.plan)


@kernel
def weigh(state: State) -> None:
    chances, spread = chances_of(state), row_of(state, SPREAD_WEIGHTS)
    read_column(state, ALONE, chances)
    read_column(state, SPREAD, spread)
    least = min(vectors.least(chances), vectors.least(spread))
    weights.exponentiate(chances, state.head.rate, least)
    weights.exponentiate(spread, state.head.rate, least)
    _note_places(state)
    for centre, slot in enumerate(state.awake):
        portion = spread[centre] / _awake_in_patch(state, slot)
        for index in range(_patch_size(state, slot)):
            place = _place_of(state, _member(state, slot, index))
            if place >= 0:
                chances[place] += portion
    weights.normalise(chances, 0.0)


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    head = state.head
    estimate = (plays - reward) / head.probability
    state.table[head.slot, ALONE] += estimate
    _note_places(state)
    for index in range(_patch_size(state, head.slot)):
        centre = _member(state, head.slot, index)
        if _place_of(state, centre) >= 0:
            state.table[centre, SPREAD] += estimate / _awake_in_patch(state, centre)
    weights.charge_sleepers(state, ALONE, plays - reward)
    weights.charge_sleepers(state, SPREAD, plays - reward)


class SharedExp3(Bandit):
    """EXP4 with two experts an arm: one plays it, and one plays evenly over it and its neighbours.

    `neighbours` lists pairs of arms; by default each arm neighbours the next. η = sqrt(ln 2K / (TK)).

    An arm has room for 8 neighbours, or for as many as any starts with, unless `room` says more; 26 at most.

    >>> prices = SharedExp3([5, 6, 7, 8], seed=0)
    >>> prices.add_arm(9, neighbours=[8])
    >>> prices.update(prices.choose(), 1.0), prices.arms
    (True, [5, 6, 7, 8, 9])
    """

    _rules = Rules(weigh, weights.WEIGH_THEN_DRAW, learn, refresh)

    def __init__(
        self,
        arms: Arms,
        horizon: int | None = None,
        *,
        neighbours: Iterable[tuple[Any, Any]] | None = None,
        room: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        names = as_names("arms", arms)
        refuse_table("neighbours", neighbours)
        self._neighbours: dict[Arm, dict[Arm, None]] = {name: {} for name in names}
        self._stale = set(names)  # Arms whose patch in the table is out of date.
        try:
            for one, other in pairwise(names) if neighbours is None else neighbours:
                self._join(as_name(one), as_name(other))
        except (KeyError, TypeError, ValueError):
            raise InputError("`neighbours` must list pairs of this learner's arms.") from None
        room = 0 if room is None else as_whole("room", room, 0, MAX_NEIGHBOURS)
        self._room = max(_LEAST_ROOM, room, *map(len, self._neighbours.values()))
        if self._room > MAX_NEIGHBOURS:
            raise InputError(f"An arm may have at most {MAX_NEIGHBOURS} neighbours, not {self._room}.")
        self._layout = Layout(width=PATCH + 1 + self._room, loss_columns=2, scratch_rows=3)
        super().__init__(names, horizon, **options)

    def add_arm(self, arm: Any, neighbours: Iterable[Any] = ()) -> None:
        with self._lock:
            others = {self._memory.names[self._memory.slot_of(other)]: None for other in neighbours}
            if max([len(others), *(len(self._neighbours[other]) + 1 for other in others)]) > self._room:
                raise InputError(f"This learner has room for {self._room} neighbours an arm; see `room`.")
            super().add_arm(arm)
            self._neighbours[as_name(arm)] = {}
            for other in others:
                self._join(as_name(arm), other)
            self._stale |= {as_name(arm), *others}

    def remove_arm(self, arm: Any) -> None:
        with self._lock:
            moved = self._memory.names[-1]
            super().remove_arm(arm)
            self._stale |= {moved, *self._neighbours[moved], *self._neighbours[as_name(arm)]}
            for other in self._neighbours.pop(as_name(arm)):
                del self._neighbours[other][as_name(arm)]

    def _regret_bound(self, rounds: int) -> float | None:
        if self.horizon and rounds > self.horizon:
            return None
        size = (self.horizon or rounds) * self.arm_count * math.log(2 * self.arm_count)
        return (1.5 if self.horizon else 2 * EPOCH_COST) * math.sqrt(size)

    def _join(self, one: Arm, other: Arm) -> None:
        if one != other:
            self._neighbours[one][other] = self._neighbours[other][one] = None

    def _refresh(self) -> None:
        slots = self._memory.slots
        for name in self._stale:
            if name in slots:
                patch = [slots[name], *sorted(map(slots.__getitem__, self._neighbours[name]))]
                spare = [0] * (self._room + 1 - len(patch))  # So that equal learners save equal bytes.
                self._memory.table[patch[0], PATCH_SIZE:] = [len(patch), *patch, *spare]
        self._stale = set()
        super()._refresh()

    def _settings(self) -> dict[str, Any]:
        slots = self._memory.slots
        pairs = [
            (one, other) for one in slots for other in sorted(self._neighbours[one], key=slots.__getitem__)
        ]
        pairs = [(one, other) for one, other in pairs if slots[one] < slots[other]]
        return super()._settings() | {"neighbours": pairs, "room": self._room}
