"""What a learner hands out when it chooses, and reading it back from wherever it was kept."""

import ast
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from counterplay.bandits.checks import Arm, as_name
from counterplay.core.errors import InputError

NUMBER_LIMIT = 2**52  # Any JSON reader keeps whole numbers exact up to here.
_READ_AS_MISSING = {"", "nan", "none", "null", "na", "n/a", "<na>"}


class Decision(NamedTuple):
    """Plain data. `update` also takes it as JSON or a table gives it back: a list, a mapping or a row.

    It may come back with extra columns, as text, or rounded to six decimals (to 0.1% of a smaller
    probability). Keep every field. The seal differs from run to run, and is no signature.

    >>> import json
    >>> from counterplay.bandits import Exp3
    >>> bandit = Exp3(["a", "b"], seed=0)
    >>> message = json.dumps(bandit.choose())
    >>> bandit.update(json.loads(message), reward=1.0)
    True
    """

    arm: Any
    probability: float  # With which `arm` was drawn.
    number: int  # How many decisions came before.
    seal: int  # Lets the learner recognise the decision as its own and unaltered.
    available: tuple[Arm, ...] | None = None  # None if every arm was.
    memo: tuple[float, ...] = ()  # What else the learner needs to use a late answer.


class Decisions(Sequence[Decision]):
    """What `choose_many` returns. It keeps columns, and makes each `Decision` only when asked for it.

    >>> from counterplay.bandits import Exp3
    >>> bandit = Exp3(["a", "b"], seed=0)
    >>> decisions = bandit.choose_many(3)
    >>> bandit.update_many(decisions, [arm == "b" for arm in decisions.arms]).tolist()
    [True, True, True]
    """

    def __init__(
        self,
        names: np.ndarray,
        first: int,
        columns: Sequence[np.ndarray],
        available: tuple[Arm, ...] | None,
        memos: list[np.ndarray] | np.ndarray,
    ) -> None:
        self._names, self._first, self._available, self._memos = names, first, available, memos
        self._slots, self._probabilities, self._seals = columns

    @property
    def arms(self) -> list[Any]:
        return self._names.take(self._slots).tolist()

    @property
    def probabilities(self) -> np.ndarray:
        return self._probabilities.copy()

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        place = range(len(self))[index]
        if isinstance(place, range):
            return [self[each] for each in place]
        arm, memo = self._names[self._slots[place]], tuple(self._memos[place].tolist())
        probability, seal = self._probabilities.item(place), self._seals.item(place)
        return Decision(arm, probability, self._first + place, seal, self._available, memo)

    def __iter__(self) -> Iterator[Decision]:
        numbers = range(self._first, self._first + len(self))
        memos = map(
            tuple,
            self._memos.tolist() if type(self._memos) is np.ndarray else map(np.ndarray.tolist, self._memos),
        )
        columns = self.arms, self._probabilities.tolist(), numbers, self._seals.tolist()
        return map(tuple.__new__, repeat(Decision), zip(*columns, repeat(self._available), memos))

    def __repr__(self) -> str:
        return f"<{len(self):,} decisions from number {self._first:,} on>"


def as_decision(given: Any) -> Decision:
    """With each field of its proper type, except that `arm` may be as a table spells it."""
    if type(given) is Decision or (type(given) is list and len(given) == len(Decision._fields)):
        arm, probability, number, seal, available, memo = given
        is_plain = type(number) is type(seal) is int and type(probability) is float and available is None
        if is_plain and 0 <= number | seal < NUMBER_LIMIT and 1e-300 < probability <= 1:
            if type(given) is Decision and type(arm) in (str, int) and type(memo) is tuple and not memo:
                return given
            try:
                return Decision(_arm(arm), probability, number, seal, None, _memo(memo))
            except (TypeError, ValueError, OverflowError):
                pass  # The field is named below.
    fields, read = _fields_of(given), []
    for name, (reader, kind) in _READERS.items():
        if name not in fields and name not in Decision._field_defaults:
            raise InputError(f"This decision lacks its `{name}`. Keep every field that choose() gave it.")
        try:
            read.append(reader(fields.get(name)))
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"A decision's `{name}` must be {kind}, not {fields[name]!r:.80}.") from None
    return Decision(*read)


def table_form(name: Any) -> Any:
    """Equal for a name and for what a CSV file or pandas makes of it, as for "007" and 7, or "NA" and NaN."""
    name = from_text(name)
    if isinstance(name, tuple | list | np.ndarray):
        return tuple(map(table_form, name))
    text = str(name).strip().casefold()
    if text in _READ_AS_MISSING:
        return None
    try:
        return int(text)
    except ValueError:
        with suppress(ValueError):
            return round(float(text), 6)
    return text


def from_text(cell: Any) -> Any:
    """The list, tuple or dict that a table wrote out as text. Anything else is returned as it is."""
    if isinstance(cell, str) and cell.lstrip()[:1] in ("(", "[", "{"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return parse(cell.strip())
    return cell


def is_missing(cell: Any) -> bool:
    is_many = isinstance(cell, tuple | list | dict | np.ndarray)
    return cell is None or (not is_many and str(cell).strip().casefold() in _READ_AS_MISSING)


def _fields_of(given: Any) -> dict[str, Any]:
    given = from_text(given)
    given = given._asdict() if hasattr(given, "_asdict") else given
    if hasattr(given, "keys"):
        return {str(key).strip("\ufeff ").casefold(): given[key] for key in given.keys()}  # noqa: SIM118
    if isinstance(given, tuple | list | np.ndarray):
        return dict(zip(Decision._fields, given, strict=False))
    raise InputError(f"Expected the whole decision that choose() returned, or its row, not {given!r:.80}.")


def _arm(cell: Any) -> Any:
    if type(cell) is str or type(cell) is int:
        return cell
    return None if is_missing(cell) else as_name(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def _probability(cell: Any) -> float:
    if not 1e-300 < float(cell) <= 1:
        raise ValueError
    return float(cell)


def _whole(cell: Any) -> int:
    if not (0 <= float(cell) < NUMBER_LIMIT and float(cell).is_integer()):
        raise ValueError
    return int(float(cell))


def _available(cell: Any) -> tuple[Arm, ...] | None:
    return None if is_missing(cell) else tuple(map(as_name, _items(cell)))


def _memo(cell: Any) -> tuple[float, ...]:
    memo = () if is_missing(cell) else tuple(map(float, _items(cell)))
    if not math.isfinite(sum(memo)):
        raise ValueError
    return memo


def _items(cell: Any) -> Any:
    if isinstance(items := from_text(cell), str):
        raise ValueError
    return items


_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "arm": (_arm, "an arm's name"),
    "probability": (_probability, "above 0 and at most 1"),
    "number": (_whole, "the whole number that choose() gave"),
    "seal": (_whole, "the whole number that choose() gave"),
    "available": (_available, "empty, or a list of arms"),
    "memo": (_memo, "a list of finite numbers"),
}
