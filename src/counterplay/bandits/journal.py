"""The SQLite file of a shared learner: a snapshot, and every event in order."""

import sqlite3
import time
from pathlib import Path
from typing import Any, NamedTuple

from counterplay.core.errors import InputError

APPLICATION_ID, VERSION = 0x43504C59, 1
PATIENCE = 60.0  # Seconds to wait for another process's turn to end.
# Kinds of event. LIFE has a new life's key as its number, and RELOAD says that the snapshot was replaced.
DECISION, ANSWER, LIFE, RELOAD = range(4)
_TABLES = (
    """CREATE TABLE snapshot (
        event INTEGER NOT NULL,  -- The last that it includes.
        life INTEGER NOT NULL,
        learner BLOB NOT NULL
    )""",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        kind INTEGER NOT NULL,
        number INTEGER,
        slot INTEGER,
        probability REAL,
        available TEXT,  -- JSON
        detail,  -- A decision's context, or an answer's memo: JSON, or a vector as little-endian doubles.
        value,  -- The random stream after a decision, or an answer's reward scaled to [0, 1].
        gap REAL,  -- A second layer's reward less the first's.
        arm TEXT,  -- JSON
        reward REAL,
        time REAL NOT NULL
    )""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)
# Stands for NULL in APPEND, because Python takes ten times as long to bind None.
ABSENT = ""
APPEND = "INSERT INTO events VALUES (?, ?, " + "nullif(?, ''), " * 9 + "?)"
NEWS = "SELECT id, kind, number, slot, probability, available, detail, value, gap FROM events WHERE id > ?"
ROWS = f"""
    SELECT kind, number, time, arm, probability, reward, available, iif(kind = {DECISION}, detail, NULL)
    FROM events WHERE kind <= {ANSWER} ORDER BY id
"""


class Snapshot(NamedTuple):
    event: int
    life: int
    learner: bytes


def connect(path: Path, first: Snapshot | None) -> sqlite3.Connection:
    """Makes the file from `first` if it is new. Another kind of file is refused, and left as it is."""
    if first is None and not path.is_file():
        raise InputError(f"There is no shared bandit {path}. To make one, pass a learner as well.")
    try:
        database = sqlite3.connect(path, PATIENCE, isolation_level=None, check_same_thread=False)
    except sqlite3.Error as error:
        raise OSError(
            f"{path} cannot be opened ({error}). Name a file in a folder that you may write to."
        ) from None
    try:
        if _is_new(database, path):
            if first is None:
                raise InputError(f"{path} holds no bandit yet. To make one, pass a learner as well.")
            _write_ahead(database)
            database.execute("BEGIN IMMEDIATE")
            if _is_new(database, path):
                for statement in _TABLES:
                    database.execute(statement)
                database.execute("INSERT INTO snapshot VALUES (?, ?, ?)", first)
            database.execute("COMMIT")
        else:
            _write_ahead(database)  # A copy made by VACUUM INTO has lost this.
        database.execute("PRAGMA synchronous = NORMAL")
    except BaseException as error:
        database.close()
        raise explained(error, path) from None
    return database


def read_snapshot(database: sqlite3.Connection) -> Snapshot:
    return Snapshot(*database.execute("SELECT event, life, learner FROM snapshot").fetchone())


def write_snapshot(database: sqlite3.Connection, snapshot: Snapshot) -> None:
    database.execute("UPDATE snapshot SET event = ?, life = ?, learner = ?", snapshot)


def explained(error: BaseException, path: Path) -> BaseException:
    if isinstance(error, sqlite3.OperationalError):
        return OSError(f"The shared bandit {path} could not be read or written: {error}.")
    if isinstance(error, sqlite3.DatabaseError):
        return InputError(f"{path} is damaged, or is not a shared bandit: {error}.")
    return error


def _is_new(database: sqlite3.Connection, path: Path) -> bool:
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    found: Any = database.execute(query).fetchone()
    if any(found) and found[0] != APPLICATION_ID:
        raise InputError(f"{path} is another program's database. A shared bandit needs a file of its own.")
    if any(found) and found[1] != VERSION:
        raise InputError(
            f"{path} has format version {found[1]}, not {VERSION}, so it needs a newer counterplay."
        )
    return not any(found)


def _write_ahead(database: sqlite3.Connection) -> None:
    """When two processes switch at once, SQLite refuses one without waiting."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
