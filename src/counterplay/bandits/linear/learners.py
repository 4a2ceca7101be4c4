"""LinUCB and SquareCB: two ways to explore around one regression.

Each arm has a ridge regression. With σ = `exploration` × the standard deviation of all rewards so far, LinUCB
plays the highest prediction + 0.12 σ sqrt(ln t) sqrt(x' A⁻¹ x), and SquareCB's γ is 10 sqrt(Kt) / σ.
"""

import math
import zlib
from itertools import repeat
from typing import Any, Unpack

import numpy as np

from counterplay.bandits import weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import MAX_TABLE_CELLS, Arms, as_name, as_names, as_number, read_each
from counterplay.bandits.linear import places as at
from counterplay.bandits.linear.features import (
    NAMED,
    Features,
    check_length,
    first_unusable,
    length_of,
    read_features,
)
from counterplay.bandits.linear.ridge import learn, note_context, predict, refresh, reward_spread
from counterplay.bandits.scratch import chances_of
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import kernel
from counterplay.core.errors import check_range
from counterplay.core.whole_numbers import as_whole

OPTIMISM, GREED = 0.12, 10.0  # The constants in LinUCB's bonus and in SquareCB's γ.
MAX_JOINT, MAX_NAMES = 2048, 2**20
_UNKNOWN = -2  # The number of a name that has none yet.
_FLOAT = np.dtype(float)
_USUAL_CELLS = 2**20  # Arms × joint features², by default.
_LATE_JOINT = 24  # A name that was not in the first context is likely rare, and is joint only among so many.


@kernel
def weigh(state: State) -> None:
    """Both learners' in one, so that the regression is compiled once."""
    chances, work = chances_of(state), state.work
    caution = work[at.EXPLORATION] * reward_spread(state)
    predict(
        state, chances, work[at.IS_OPTIMISTIC] * OPTIMISM * caution * np.sqrt(np.log(work[at.CONTEXTS] + 2.0))
    )
    if work[at.IS_OPTIMISTIC]:
        _share_among_highest(chances)
    else:
        _weigh_by_gaps(chances, GREED * np.sqrt(len(chances) * work[at.CONTEXTS]) / caution)


@kernel
def draw(state: State) -> None:
    weigh(state)
    weights.draw_by_chance(state)
    note_context(state)


@kernel
def _share_among_highest(scores: np.ndarray) -> None:
    highest = scores[_best(scores)]
    for place in range(len(scores)):
        scores[place] = not scores[place] < highest
    weights.normalise(scores, 0.0)


@kernel
def _weigh_by_gaps(scores: np.ndarray, greed: float) -> None:
    """Predictions are first held to the range of rewards."""
    best, left = _best(scores), 1.0
    highest = min(scores[best], 1.0)
    for place in range(len(scores)):
        gap = min(1.0, max(0.0, highest - max(scores[place], 0.0)))
        scores[place] = 0.0 if place == best else 1.0 / (len(scores) + greed * gap)
        left -= scores[place]
    scores[best] = left


@kernel
def _best(scores: np.ndarray) -> int:
    best = 0
    for place in range(len(scores)):
        if scores[place] > scores[best]:
            best = place
    return best


class _Linear(Bandit):
    _rules, _layout = Rules(weigh, draw, learn, refresh, note_context), at.layout_for(1, 0, 0)
    _is_optimistic: bool
    _uses_horizon = _divides_by_probability = False
    uses_context = True

    def __init__(
        self,
        arms: Arms,
        horizon: int | None = None,
        *,
        exploration: float = 1.0,
        ridge: float = 1.0,
        joint_features: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        names = as_names("arms", arms)
        self.exploration, self.ridge = as_number("exploration", exploration), as_number("ridge", ridge)
        check_range("exploration", self.exploration, 1e-6, 1e6)
        check_range("ridge", self.ridge, 1e-4, 1e6)
        usual = min(128, math.isqrt(_USUAL_CELLS // len(names)))
        self.joint_features = as_whole(
            "joint_features", usual if joint_features is None else joint_features, 0, MAX_JOINT
        )
        self._numbers: dict[Any, int] = {}  # Of the named features.
        self._length = 0  # Of its contexts, as `length_of` gives it. 0 until one is seen.
        super().__init__(names, horizon, **options)
        work = self._memory.work
        work[at.TERMS], work[at.RIDGE], work[at.EXPLORATION] = 1, self.ridge, self.exploration
        work[at.LANES], work[at.IS_OPTIMISTIC] = len(names), self._is_optimistic

    def add_arm(self, arm: Any) -> None:
        """The new arm starts with nothing known, and is tried."""
        with self._lock:
            terms, room, lanes = at.sizes_of(self._memory.work)
            if self.arm_count == lanes and as_name(arm) not in self._memory.slots:
                at.grow(self._memory, terms, room, lanes + 1 + lanes // 4)
            super().add_arm(arm)

    def remove_arm(self, arm: Any) -> None:
        with self._lock:
            freed = self._memory.slot_of(arm)
            super().remove_arm(arm)
            at.move_lane(self._memory, self.arm_count, freed)

    def _read_context(self, context: Any) -> Features:
        features = read_features(context)
        if self._length:
            check_length(features, self._length)
        return features

    def _read_contexts(self, contexts: list[Any]) -> list[Any]:
        """The first context of all settles the length of the rest."""
        read = super()._read_contexts(contexts)
        if read and not self._length:
            read_each("context", lambda each: check_length(each, length_of(read[0])), read)
        return read

    def _take(self, context: Any, learns: bool) -> None:
        if type(context) is np.ndarray and context.shape == (self._length,) and context.dtype is _FLOAT:
            self._memory.hold(context)  # The usual case, which needs no reading.
            if first_unusable(self._memory.memo) < 0:
                return
        super()._take(context, learns)

    def _as_memos(self, contexts: Any) -> np.ndarray | None:
        if type(contexts) is not np.ndarray or contexts.ndim != 2 or contexts.dtype.kind not in "biuf":
            return None
        memos = np.array(contexts, float, order="C")
        if not memos.size or first_unusable(memos.ravel()) >= 0 or self._length not in (0, memos.shape[1]):
            return None
        self._enter(Features(None, memos[0]), learns=True)
        return memos

    def _enter(self, context: Features | None, learns: bool) -> None:
        names, values = context or Features(None, [0.0] * (self._length == NAMED))
        if names is None:
            if learns and not self._length and len(values):
                self._make_room(len(values), self.joint_features)
                self._length = len(values)
            self._memory.hold(values)
            return
        numbers = list(map(self._numbers.get, names, repeat(_UNKNOWN)))
        if learns and (_UNKNOWN in numbers or not self._length):
            numbers = self._number(names)
        self._memory.hold(numbers + values)

    def _number(self, names: list[Any]) -> list[int]:
        """Past the limit, a new name shares the place of an old one."""
        known = self._numbers
        most = min(MAX_NAMES, MAX_TABLE_CELLS // (4 * self.arm_count))
        new = [name for name in names if name not in known][: max(0, most - len(known))]
        self._make_room(len(known) + len(new), min(self.joint_features, _LATE_JOINT if known else MAX_JOINT))
        known.update(zip(new, range(len(known), len(known) + len(new)), strict=True))
        self._length, self._memory.work[at.IS_NAMED] = NAMED, True
        return [
            known[name] if name in known else zlib.crc32(ascii(name).encode()) % len(known) for name in names
        ]

    def _make_room(self, features: int, most_joint: int) -> None:
        terms, room, lanes = at.sizes_of(self._memory.work)
        joint = terms - 1 if room else max(terms - 1, min(features, most_joint))
        if joint >= terms or features - joint > room:
            at.grow(self._memory, joint + 1, max(features - joint, room + room // 2), lanes)
        self._memory.work[at.FEATURES] = features

    def _settings(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("exploration", "ridge", "joint_features")}
        return super()._settings() | own

    def _export(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        description, tensors = super()._export()
        return description | {"features": list(self._numbers)}, tensors

    def _resume(self, description: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
        sizes = tensors["work"].ravel()[: at.IS_NAMED + 1].tolist()
        terms, room, lanes, features, is_named = (
            as_whole("a size", size, 0, MAX_TABLE_CELLS) for size in sizes
        )
        self._numbers = {as_name(name): number for number, name in enumerate(description["features"])}
        is_sound = 0 < terms <= MAX_JOINT + 1 and features < terms + room and is_named <= 1
        if not is_sound or lanes < self.arm_count or len(self._numbers) != features * is_named:
            raise ValueError("its features contradict each other")
        self._length = NAMED if is_named else features
        self._memory.lay_out(at.layout_for(terms, room, lanes))
        super()._resume(description, tensors)


class LinUCB(_Linear):
    """Plays the arm whose predicted reward, plus a bonus for doubt, is highest (Li et al. 2010).

    A context is a vector, a pandas row, or a dict of numbers and strings. Features need no scaling.

    exploration, ridge: multiples of the usual bonus, and of the usual penalty on weights.
    joint_features: how many features are fitted together. The rest are fitted as if uncorrelated.

    >>> bandit = LinUCB(["coat", "hat"], seed=0)
    >>> for degrees in [-5, 30, 2, 25] * 10:
    ...     decision = bandit.choose(context={"degrees": degrees, "country": "NO"})
    ...     counted = bandit.update(decision, (decision.arm == "coat") == (degrees < 15))
    >>> bandit.choose(context={"degrees": 28, "country": "PE"}).arm
    'hat'
    """

    _is_optimistic = True


class SquareCB(_Linear):
    """Plays an arm less often the further its predicted reward is behind the best (Foster and Rakhlin 2020).

    p = 1 / (K + γ × gap), and the best arm takes the rest, so every arm keeps a chance and its log can judge
    any policy. γ grows as sqrt(Kt). Contexts and settings are as for `LinUCB`.

    >>> bandit = SquareCB(4, seed=0)
    >>> bandit.choose(context=[0.5, 1200.0]).probability
    0.25
    """

    _is_optimistic = False
