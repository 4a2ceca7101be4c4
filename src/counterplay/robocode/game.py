"""The real game as a child process. It talks over its standard input and output, and opens no socket."""

import logging
import os
import random
import secrets
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, cast

import numpy as np

from counterplay.core.errors import InputError
from counterplay.core.records import record
from counterplay.robocode.home import KEY_LENGTH, RELAY, Entrants, Team, furnish
from counterplay.robocode.install import JDK_ADVICE, Install
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import Score
from counterplay.tanks.play.battle_log import RoundLog, Shot, TankState

PATIENCE_SECONDS = 30  # for one turn of one robot

# One robot's part of a round's report. Scores run on through a battle.
STANDING = record(score=Score.dtype, x="f8", y="f8", heading="f8")
# Turns, the winning side or NOBODY, a STANDING for each robot, and the log.
Report = tuple[int, int, np.ndarray, RoundLog]

_DONE, _TURN, _ROUND, _WARNING, _FAILURE = range(5)
_HEADER = struct.Struct("ii")
_OUTCOME = struct.Struct("dd")
_MOST_WARNINGS = 10
_JAVA_OPTIONS = (
    *("-Xmx512M", "-XX:+UseSerialGC", "-XX:+DisableExplicitGC", "-XX:-UsePerfData", "-Xrs"),
    *("-Xlog:disable", "-XX:+DisplayVMOutputToStderr"),  # Standard output is the pipe.
    *("-Djava.awt.headless=true", "-Djava.security.manager=allow"),
    "--add-opens=java.base/sun.net.www.protocol.jar=ALL-UNNAMED",
)
_log = logging.getLogger(__name__)


class Game:
    """Use `start_game`."""

    def __init__(
        self, process: subprocess.Popen[bytes], home: Path, entrants: Entrants, log: IO[bytes]
    ) -> None:
        self.process, self.home, self._entrants, self._errors = process, home, entrants, log
        self._input, self._output = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        self._warned: set[str] = set()

    def play(
        self,
        teams: Sequence[Team],
        conditions: Conditions,
        rounds: int,
        seed: int,
        answer: Callable[[bytes], bytes] = bytes,
        record: bool = False,
    ) -> Iterator[Report]:
        """One battle. `answer` is given each turn of the relays, and returns their orders."""
        robots = [(side, robot) for side, team in enumerate(teams) for robot in team]
        job = [
            *("record" if record else "play", conditions.width, conditions.height, rounds, seed),
            " ".join(str(side) for side, _ in robots),
            sum(1 << number for number, (_, robot) in enumerate(robots) if robot == RELAY),
            *(self._entrants[tuple(team)][teams[:side].count(team)] for side, team in enumerate(teams)),
        ]
        self.send("\n".join(map(str, job)).encode())
        for _ in range(rounds):
            kind, content = self.receive()
            while kind == _TURN:
                self.send(answer(content))
                kind, content = self.receive()
            if kind != _ROUND:
                raise InputError("The real game gave up the battle before its last round.")
            turns, winner = _OUTCOME.unpack_from(content)
            standings = np.frombuffer(content, STANDING, len(robots), _OUTCOME.size)
            start = _OUTCOME.size + standings.nbytes
            states = np.frombuffer(content, TankState.dtype, (int(turns) + 1) * len(robots), start)
            shots = np.frombuffer(content, Shot.dtype, offset=start + states.nbytes)
            yield int(turns), int(winner), standings, (states.reshape(-1, len(robots)), shots)
        self.receive()

    def send(self, content: bytes) -> None:
        with suppress(BrokenPipeError):  # The next `receive` says why.
            self._input.write(_HEADER.pack(0, len(content)) + content)
            self._input.flush()

    def receive(self) -> tuple[int, bytes]:
        while len(header := self._output.read(_HEADER.size)) == _HEADER.size:
            kind, length = _HEADER.unpack(header)
            content = self._output.read(length)
            if len(content) < length:
                break
            if kind == _FAILURE:
                raise InputError(self._with_members(_printable(content)))
            if kind != _WARNING:
                return kind, content
            if (text := _printable(content)) not in self._warned and len(self._warned) < _MOST_WARNINGS:
                self._warned.add(text)
                _log.warning("Robocode: %s", text)
        status = self.process.wait()
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 600))
        last_words = _printable(self._errors.read())
        raise InputError(f"The real game stopped with status {status}. {JDK_ADVICE} It said: {last_words}")

    def _with_members(self, text: str) -> str:
        """Users do not know the names that we gave their teams."""
        for team, names in self._entrants.items():
            for name in names if len(team) > 1 else ():
                text = text.replace(name, f"the team {','.join(robot.name for robot in team)}")
        return text


@contextmanager
def start_game(install: Install, teams: Sequence[Team], core: int | None = None) -> Iterator[Game]:
    """A game that can field `teams`. It and the calling thread keep to `core`, or to one picked at random."""
    with ExitStack() as stack:
        stack.enter_context(_on_one_core(core))
        scratch = tempfile.TemporaryDirectory(prefix="counterplay-robocode-", ignore_cleanup_errors=True)
        home, key = Path(stack.enter_context(scratch)), secrets.token_hex(KEY_LENGTH // 2)
        entrants = furnish(home, install, teams, key)
        command = [
            *(str(install.java), *_JAVA_OPTIONS),
            # Robots then think at the same time, so all relays can share one message a turn.
            f"-DPARALLEL={str(any(RELAY in team for team in teams)).lower()}",
            *("-cp", os.pathsep.join(map(str, (*install.jars, install.classes())))),
            *("host.Host", str(home), str(PATIENCE_SECONDS)),
        ]
        log = stack.enter_context(tempfile.TemporaryFile())
        process = subprocess.Popen(
            command, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        )
        stack.callback(_end, process)
        game = Game(process, home, entrants, log)
        game.send(key.encode())
        game.receive()
        yield game


def usable_cores() -> list[int]:
    """In random order, so that separate commands do not all crowd on to the first."""
    cores = list(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))
    return random.SystemRandom().sample(cores, len(cores))


@contextmanager
def _on_one_core(core: int | None) -> Iterator[None]:
    """The game's threads take turns, and hand over about three times as fast on one core as across two."""
    with ExitStack() as undo:
        if sys.platform == "linux":
            with suppress(OSError):  # Where either is not allowed, the game is only slower.
                undo.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
                os.sched_setaffinity(0, {usable_cores()[0] if core is None else core})
                if os.sched_getscheduler(0) == os.SCHED_OTHER:
                    # A woken thread then lets its waker finish, which saves switches.
                    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                    undo.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(BrokenPipeError), process:
        pass
    process.wait()


def _printable(content: bytes) -> str:
    """Robots choose some of these words, so they may not steer the terminal."""
    text = " ".join(content.decode(errors="replace").split())[:600]
    return "".join(filter(str.isprintable, text))
