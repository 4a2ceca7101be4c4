"""`counterplay verify`"""

import sys
from pathlib import Path

from counterplay.core.errors import InputError


def main(traces: list[Path], /) -> int:
    """Replay recordings of the real game and compare every turn to 1e-6.

    Exits 0 if all match, 1 on a mismatch and 2 on an unreadable file.

    Args:
        traces: Recordings, as .json.gz files.
    """
    from counterplay.tanks.verify import verify

    if not traces:
        raise InputError("Name at least one trace to verify.")
    status = 0
    for path in traces:
        try:
            verdict = verify(path)
        except InputError as error:
            print(f"counterplay: {error}", file=sys.stderr)
            status = 2
            continue
        if verdict.mismatch:
            print(f"{path}: MISMATCH at {verdict.mismatch}")
            status = max(status, 1)
        else:
            print(f"{path}: all {verdict.turns:,} turns match")
    return status
