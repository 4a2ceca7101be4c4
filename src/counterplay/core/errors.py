"""The error raised for anything the user can put right, and name lookup that suggests a remedy."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy; the command line exits 2 with it.

    >>> from counterplay.bandits import Exp3
    >>> try:
    ...     Exp3(arms=0)
    ... except InputError as error:
    ...     print("arms" in str(error))
    True
    """


def match_name(given: object, names: Iterable[str], what: str) -> str:
    """The one of `names` that `given` spells, ignoring letter case and surrounding spaces."""
    by_key = {name.casefold(): name for name in names}
    key = str(given).strip().casefold()
    if key in by_key:
        return by_key[key]
    nearest = difflib.get_close_matches(key[:80], by_key, n=1, cutoff=0.5)
    hint = f" Did you mean {by_key[nearest[0]]}?" if nearest else ""
    raise InputError(f"Unknown {what} {given!r:.200}.{hint} Choose from: {', '.join(by_key.values())}.")


def check_range(what: str, value: float, lowest: float, highest: float) -> None:
    try:
        if lowest <= value <= highest:
            return
    except (TypeError, ValueError):  # Such as text, or an array.
        raise InputError(f"{what} must be a number, not {value!r:.80}.") from None
    raise InputError(f"{what} must be from {lowest:,} to {highest:,}, not {value!s:.80}.")
