"""Reading a log of decisions, as a data frame, a dict of columns or a list of rows holds it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from counterplay.bandits import checks
from counterplay.bandits.checks import Arm
from counterplay.bandits.decision import from_text, is_missing, table_form
from counterplay.core.errors import InputError

_REQUIRED = ("arm", "probability", "reward")


class Log(NamedTuple):
    arms: list[Arm]
    probabilities: np.ndarray
    rewards: np.ndarray
    contexts: list[Any]  # None where there was none,
    available: list[Any]  # and where every arm was.

    def for_arms(self, names: Iterable[Arm]) -> "Log":
        """Refuses arms that are not among `names`. Others that were available are dropped."""
        known = set(names)
        spell = speller(known)
        arms = list(map(spell, self.arms))
        if not known.issuperset(arms):
            stranger = next(arm for arm in arms if arm not in known)
            raise InputError(f"The log has an arm {stranger!r:.80} that the learner lacks. Add it first.")
        available = [
            offer and [arm, *known.intersection(map(spell, offer))]
            for arm, offer in zip(arms, self.available, strict=True)
        ]
        return self._replace(arms=arms, available=available)


def speller(names: Iterable[Arm]) -> Callable[[Any], Any]:
    """Turns what a table made of one of `names` back into it, and leaves anything else as it is."""
    spellings: dict[Any, Any] = {name: name for name in names}
    by_form: dict[Any, list[Arm]] = {}
    for name in spellings:
        by_form.setdefault(table_form(name), []).append(name)

    def spell(given: Any) -> Any:
        if given not in spellings:
            alike = by_form.get(table_form(given), [])
            spellings[given] = alike[0] if len(alike) == 1 else given
        return spellings[given]

    return spell


def read_log(given: Any) -> Log:
    """Leaves out rows that have no reward and whose `answered` is false."""
    columns = _columns_of(given)
    for name in _REQUIRED:
        if name not in columns:
            raise InputError(
                f"The log lacks the column `{name}`. It has: {', '.join(columns) or 'none':.200}."
            )
    count = len(columns["arm"])
    for name, column in columns.items():
        if len(column) != count:
            raise InputError(f"The log has {count:,} of `arm` but {len(column):,} of `{name}`.")
    probabilities, rewards = _numbers("probability", columns), _numbers("reward", columns)
    is_kept = np.isfinite(rewards)
    for row in np.flatnonzero(~is_kept):
        if "answered" not in columns or str(columns["answered"][row]).casefold() not in ("false", "0"):
            raise InputError(
                f"The log's `reward` is {rewards[row]} in row {row}. Fill in the worst reward if none came,"
                " or drop the row if its reward was lost by chance."
            )
    if len(wrong := np.flatnonzero(~((probabilities > 1e-100) & (probabilities <= 1)))):
        raise InputError(
            f"The log's `probability` must be above 0 and at most 1, not {probabilities[wrong[0]]}"
            f" in row {wrong[0]}."
        )
    if not is_kept.any():
        raise InputError("The log has no row with a reward.")

    def kept(name: str, read: Callable[[Any], Any]) -> list[Any]:
        cells = checks.read_each("the log's row", read, columns[name]) if name in columns else [None] * count
        return cells if is_kept.all() else [cells[row] for row in np.flatnonzero(is_kept)]

    extras = kept("context", _context), kept("available", _available)
    return Log(kept("arm", checks.as_name), probabilities[is_kept], rewards[is_kept], *extras)


def _columns_of(given: Any) -> dict[str, list[Any]]:
    if not hasattr(given, "keys"):
        rows = [row._asdict() if hasattr(row, "_asdict") else row for row in checks.as_rows("The log", given)]
        if not all(hasattr(row, "keys") for row in rows):
            raise InputError("The log must be a data frame, a dict of columns, or a list of dicts.")
        rows = list(map(dict, rows))
        keys = {key: 0 for row in rows for key in row}
        given = {key: [row.get(key) for row in rows] for key in keys}
    names = {str(key).strip("\ufeff ").casefold(): key for key in given.keys()}  # noqa: SIM118
    return {name: checks.as_rows(f"The log's `{name}`", given[key]) for name, key in names.items()}


def _numbers(name: str, columns: dict[str, list[Any]]) -> np.ndarray:
    try:
        return np.fromiter(columns[name], float, len(columns[name]))
    except (TypeError, ValueError, OverflowError):
        return np.array(checks.read_each(f"the log's `{name}` in row", _number, columns[name]))


def _number(cell: Any) -> float:
    try:
        return np.nan if is_missing(cell) else float(cell)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{cell!r:.80} is not a number.") from None


def _context(cell: Any) -> Any:
    return None if isinstance(cell, float) and np.isnan(cell) else from_text(cell)


def _available(cell: Any) -> list[Arm] | None:
    return (
        None
        if is_missing(cell)
        else list(map(checks.as_name, checks.as_rows("`available`", from_text(cell))))
    )
