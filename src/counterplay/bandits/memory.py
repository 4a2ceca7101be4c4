"""The arrays behind a learner's `State`, and which arm is in which slot."""

import struct
import zlib
from array import array
from collections.abc import Iterable
from numbers import Real
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from counterplay.bandits.checks import (
    MASK_REFUSAL,
    MAX_ARMS,
    MAX_ROUNDS,
    MAX_TABLE_CELLS,
    Arm,
    as_name,
    as_offer,
)
from counterplay.bandits.decision import table_form
from counterplay.bandits.seals import SERIAL_LIMIT
from counterplay.bandits.state import ARM, HEAD, TALLY_SIZE, SavedHead
from counterplay.core.errors import InputError

_FEW_ARMS = 100  # NumPy sorts more than this faster than Python does.


class Layout(NamedTuple):
    width: int = 1
    loss_columns: int = 1
    work_size: int = 0
    memo_size: int = 0
    memo_varies: bool = False
    has_tree: bool = False
    # How much of the end of a row, and of `work`, is scratch space that need not be saved.
    scratch_columns: int = 0
    scratch_size: int = 0
    scratch_rows: int = 1  # See scratch.py.


class Memory:
    def __init__(self, names: list[Arm], layout: Layout, max_delay: int) -> None:
        self.layout, self.memo_size = layout, layout.memo_size
        self._check_room(len(names), layout)
        self.names = names  # By slot.
        self.slots = {name: slot for slot, name in enumerate(names)}  # In the order added.
        self._order: np.ndarray | None = None
        self._roster: np.ndarray | None = None
        self._heads = np.zeros(1, HEAD)
        self.head: Any = self._heads[0]
        self.address = self._heads.ctypes.data
        self.work, self._memo_room = np.zeros(layout.work_size), np.zeros(layout.memo_size)
        self.memo, self.tallies = self._memo_room, np.zeros((0, TALLY_SIZE))
        self.unanswered = np.zeros((max_delay + 7) // 8, np.uint8)
        self.arms, self.table = np.zeros(0, ARM), np.zeros((0, layout.width))
        self._allocate(len(names))
        self.arms["serial"], self.arms["is_new"] = self.everyone, 1
        self.head["serials"], self.head["max_delay"] = len(names), max_delay
        for field in ("width", "loss_columns", "work_size", "memo_size"):
            self.head[field] = getattr(layout, field)
        self._recount()

    def add(self, name: Arm) -> None:
        if name in self.slots:
            raise InputError(f"There is already an arm {name!r}.")
        slot = len(self.names)
        self._check_room(slot + 1, self.layout)
        if slot == len(self.arms):
            self._allocate(2 * slot)
        self.arms[slot], self.table[slot], self.tallies[slot] = (self.serials, 1, 0), 0.0, 0.0
        self.head["serials"] += 1
        self.names.append(name)
        self.slots[name] = slot
        self._recount()

    def remove(self, name: Arm) -> None:
        """The last arm moves into the freed slot."""
        slot, last = self.slot_of(name), len(self.names) - 1
        if not last:
            raise InputError(f"{name!r} is the only arm. Add another before removing it.")
        for part in (self.arms, self.table, self.tallies):
            part[slot] = part[last]
        self.names[slot] = self.names[last]
        self.slots[self.names.pop()] = slot
        del self.slots[name]
        self._recount()

    def slot_of(self, name: Any) -> int:
        slot = self.slots.get(as_name(name))
        if slot is None:
            raise InputError(f"There is no arm {name!r}. Add it with add_arm, or see `arms`.")
        return slot

    def slot_with(self, serial: int, name: Any) -> int:
        """That of a decision's arm, or -1 if it is gone. `name` may be as a table spelt it."""
        slot = self.slots.get(name, -1)
        if slot >= 0 and self.serial_of(slot) == serial:
            return slot
        for slot in np.flatnonzero(self.arms["serial"][: len(self.names)] % SERIAL_LIMIT == serial).tolist():
            if table_form(self.names[slot]) == table_form(name):
                return slot
            raise InputError(f"This decision's `arm` was altered: it was not {name!r:.80}.")
        return -1

    def roster(self) -> np.ndarray:
        """The names by slot: the same object until the arms change."""
        if self._roster is None:
            self._roster = np.fromiter(self.names, object, len(self.names))
        return self._roster

    def hold(self, memo: Any) -> None:
        if len(memo) != self.memo_size:
            if not self.layout.memo_varies:
                raise InputError("This decision's `memo` was altered. Pass it back as choose() gave it.")
            if len(memo) > len(self._memo_room):
                self._memo_room = np.zeros(2 * len(memo))
                self.head["memo_at"] = self._memo_room.ctypes.data
            self.memo = self._memo_room[: len(memo)]
            self.head["memo_size"] = self.memo_size = len(memo)
        if type(memo) is np.ndarray:
            self.memo[:] = memo
        else:
            struct.pack_into(f"{len(memo)}d", self._memo_room.data, 0, *memo)  # Quicker than NumPy.

    def lay_out(self, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
        """Makes an empty table and `work` of other sizes, and returns the old ones."""
        self._check_room(len(self.names), layout)
        old, awake, tree = (self.table, self.work), self.awake, self.tree
        self.layout, self.table, self.work = layout, np.zeros((0, layout.width)), np.zeros(layout.work_size)
        self._allocate(len(self.arms))
        self.awake[:], self.tree[:] = awake, tree
        self.head["width"], self.head["work_size"] = layout.width, layout.work_size
        return old

    def offer(self, available: Any) -> tuple[int, tuple[Arm, ...] | None]:
        """Makes only these available. Returns the head's `awake_count`, and their names unless all are."""
        arms = available if type(available) is list else as_offer(available)
        if not arms:
            raise InputError("`available` is empty. Name at least one arm, or leave it out.")
        if len(arms) == len(self.names) or isinstance(arms[0], bool | np.bool_):
            self._refuse_mask(arms, getattr(available, "dtype", None))
        slots = self._slots_of(arms)
        if not (awake_count := self.wake(slots)):
            return 0, None
        names = itemgetter(*slots)(self.names)
        return awake_count, names if awake_count > 1 else (names,)

    def _refuse_mask(self, arms: list[Any], dtype: Any) -> None:
        """For two arms, [0, 1] may be a mask or both their names. Gymnasium's masks are of single bytes."""
        if isinstance(arms[0], bool | np.bool_):
            is_mask = type(self.names[0]) is not bool
        else:
            is_mask = len(arms) > 1 and all(isinstance(arm, Real) and arm in (0, 1) for arm in arms)
            is_mask = is_mask and (
                len(set(arms) & self.slots.keys()) < len(arms) or getattr(dtype, "itemsize", 0) == 1
            )
        if is_mask:
            raise InputError(MASK_REFUSAL)

    def _slots_of(self, available: list[Any]) -> list[int]:
        """Sorted, so that neither the order nor repeats matter."""
        try:
            if len(available) <= _FEW_ARMS:
                return sorted(set(map(self.slots.__getitem__, available)))
            ordered = np.sort(np.fromiter(map(self.slots.__getitem__, available), np.int64, len(available)))
            return ordered[np.diff(ordered, prepend=-1) > 0].tolist()
        except (KeyError, TypeError):
            return sorted(set(map(self.slot_of, available)))

    def wake(self, slots: list[int]) -> int:
        """Makes only these slots available, and returns the head's `awake_count` for that."""
        self._awake[: len(slots)] = array("q", slots)
        return len(slots) % len(self.names)

    def surviving(self, names: Iterable[Arm]) -> list[int]:
        return sorted({slot for slot in map(self.slots.get, names) if slot is not None})

    def slots_in_order(self) -> np.ndarray:
        if self._order is None:
            self._order = np.fromiter(self.slots.values(), np.int64, len(self.slots))
        return self._order

    def chances(self, count: int) -> dict[Arm, float]:
        """After `weigh`, with this `awake_count`."""
        by_slot: np.ndarray = self._scratch
        if count:
            by_slot = np.bincount(self.awake[:count], by_slot[:count], len(self.names))
        return dict(zip(self.slots, by_slot[self.slots_in_order()].tolist(), strict=True))

    def export(self) -> dict[str, np.ndarray]:
        packed = np.frombuffer(zlib.compress(self.unanswered.data, 1), np.uint8)
        return {name: part.copy() for name, part in self._saved_arrays().items()} | {"unanswered": packed}

    def restore(self, tensors: dict[str, np.ndarray], has_tallies: bool) -> None:
        if not has_tallies:
            tensors = tensors | {"tallies": np.zeros((len(self.names), TALLY_SIZE))}
        for name, part in self._saved_arrays().items():
            saved = tensors[name]
            if saved.shape != part.shape or saved.dtype != part.dtype or not np.isfinite(saved).all():
                raise ValueError(f"{name} does not fit the learner")
            part[...] = saved
        head, serials = self.head, self.arms["serial"][: len(self.names)]
        serials_fit = 0 <= serials.min() <= serials.max() < head["serials"] <= MAX_ROUNDS
        woken, rounds = self.arms["woken"][: len(self.names)], head["rounds"]
        epoch_fits = 0 <= head["epoch_start"] <= rounds < head["plan"] <= 2 * MAX_ROUNDS
        sleep_fits = 0 <= woken.min() <= woken.max() <= head["partial_rounds"] <= rounds - head["epoch_start"]
        if not (serials_fit and epoch_fits and sleep_fits):
            raise ValueError("its counts contradict each other")
        if not (head["rate"] >= 0 and 0 <= head["exploration"] <= 1):
            raise ValueError("its tuning is impossible")
        bits = zlib.decompressobj().decompress(tensors["unanswered"].tobytes(), len(self.unanswered))
        self.unanswered[:] = np.frombuffer(bits, np.uint8).reshape(self.unanswered.shape)
        self.slots = {self.names[slot]: slot for slot in np.argsort(serials).tolist()}
        self._recount()

    def _saved_arrays(self) -> dict[str, np.ndarray]:
        count = len(self.names)
        return {
            **{f"head.{field}": self._heads[field] for field in SavedHead.dtype.names or ()},
            **{f"arms.{field}": self.arms[field][:count] for field in ("serial", "woken")},
            "tallies": self.tallies[:count],
            "table": self.table[:count, : self.layout.width - self.layout.scratch_columns],
            "tree": self.tree[: self.head["tree_size"]],
            "work": self.work[: len(self.work) - self.layout.scratch_size],
        }

    def _check_room(self, count: int, layout: Layout) -> None:
        most = min(MAX_ARMS, MAX_TABLE_CELLS // layout.width)
        if count > most:
            raise InputError(f"With these settings the learner can hold {most:,} arms, not {count:,}.")

    def _tree_size(self, count: int) -> int:
        return 2 << (count - 1).bit_length() if self.layout.has_tree else 0

    def _allocate(self, capacity: int) -> None:
        arms, table = np.zeros(capacity, ARM), np.zeros((capacity, self.layout.width))
        tree, awake, everyone = np.zeros(self._tree_size(capacity)), np.arange(capacity), np.arange(capacity)
        work = np.zeros(len(self.work) + self.layout.scratch_rows * capacity)
        arms[: len(self.arms)], table[: len(self.table)], work[: len(self.work)] = (
            self.arms,
            self.table,
            self.work,
        )
        self.tallies = np.vstack([self.tallies, np.zeros((capacity - len(self.tallies), TALLY_SIZE))])
        self.serial_of = arms["serial"].item
        self.work, self._scratch = work[: len(self.work)], work[len(self.work) :]
        self.arms, self.table, self.tree, self.awake, self.everyone = arms, table, tree, awake, everyone
        for name in ("arms", "tallies", "table", "tree", "work", "memo", "awake", "everyone", "unanswered"):
            self.head[f"{name}_at"] = getattr(self, name).ctypes.data
        self._awake = awake.data.cast("B").cast("q")

    def _recount(self) -> None:
        self._order = self._roster = None
        self.serials = int(self.head["serials"])
        self.head["count"], self.head["awake_count"] = len(self.names), 0
        self.head["tree_size"] = self._tree_size(len(self.names))
