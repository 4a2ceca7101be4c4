"""`counterplay verify`"""

import secrets
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from counterplay.core.errors import InputError


def main(
    traces: tuple[Path, ...] = (),
    /,
    record: int | None = None,
    seed: int | None = None,
    keep: Path | None = None,
    robocode: Path | None = None,
) -> int:
    """Replay recordings of the real game and compare every turn to 1e-6.

    Exits 0 if all match, 1 on a mismatch and 2 on an unreadable file.

    Args:
        traces: Recordings, as .json.gz files.
        record: Also record this many fresh rounds from the installed game, and check them.
        seed: Decides the recorded rounds. By default a new one is drawn, and printed.
        keep: A folder in which to keep the new recordings.
        robocode: The folder of a Robocode install. By default $ROBOCODE_HOME, or Debian's package.
    """
    if record is None and (seed, keep, robocode) != (None, None, None):
        raise InputError(
            "--seed, --keep and --robocode are for recording. Add --record with a number of rounds."
        )
    if record is None and not traces:
        raise InputError("Name at least one trace to verify, or make new ones with --record 4.")
    statuses = [_check(path, str(path)) for path in traces]
    if record is not None:
        from counterplay.robocode.recording import record_rounds

        seed = secrets.randbelow(10**6) if seed is None else seed
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(record_rounds(record, keep or scratch, seed, robocode)) as recorded,
        ):
            statuses += [_check(path, str(path) if keep else path.name) for path in recorded]
        print(f"Recorded with --record {record} --seed {seed}")
    return max(statuses)


def _check(path: Path, label: str) -> int:
    from counterplay.tanks.conformance.verify import verify

    try:
        verdict = verify(path)
    except InputError as error:
        print(f"counterplay: {error}", file=sys.stderr)
        return 2
    if verdict.mismatch:
        print(f"{label}: MISMATCH at {verdict.mismatch}")
        return 1
    print(f"{label}: all {verdict.turns:,} turns match")
    return 0
