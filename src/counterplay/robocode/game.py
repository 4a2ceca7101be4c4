"""The real game as a child process. It talks over its standard input and output, and opens no socket."""

import logging
import os
import secrets
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple, cast

import numpy as np

from counterplay.core.errors import InputError
from counterplay.core.records import Record, record
from counterplay.robocode.cores import on_one_core
from counterplay.robocode.home import (
    KEY_LENGTH,
    PUPPETS,
    RELAY,
    TO_BE_MEASURED,
    Entrants,
    Team,
    add_jar,
    furnish,
    stored_thinking_time,
)
from counterplay.robocode.install import JDK_ADVICE, Install
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import Score
from counterplay.tanks.play.battle_log import RoundLog, Shot, TankState

PATIENCE_SECONDS = 30  # for one turn of one robot


class Conduct(Record):
    """Of a robot in a round, up to the deciding turn."""

    turns: float  # that it lived
    skipped_turns: float
    thinking_time: float  # its thread's CPU seconds
    disabled: float  # 1 if the game stopped it, for an exception or for skipping too much
    banned: float  # 1 if the game will not field it again


class Report(NamedTuple):
    turns: int
    winner: int  # a side, or NOBODY
    scores: np.ndarray  # a Score for each robot, which runs on through a battle
    conduct: np.ndarray  # a Conduct for each robot
    points: np.ndarray  # [turns + 1, robots], within this round
    log: RoundLog


_DONE, _TURN, _ROUND, _WARNING, _FAILURE = range(5)
_HEADER = struct.Struct("ii")
_OUTCOME = struct.Struct("dd")
_MOST_WARNINGS = 10
_CANNOT_STOP = " It stops a stuck robot with Thread.stop, which fails from Java 20 on. Use Java 17."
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
        self,
        process: subprocess.Popen[bytes],
        home: Path,
        entrants: Entrants,
        log: IO[bytes],
        thinking_time: float | None,
    ) -> None:
        self.process, self.home, self._entrants, self._errors = process, home, entrants, log
        self._input, self._output = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        self.thinking_time, self.last_warning = thinking_time, ""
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
        mode = "record" if record else "play" if self.thinking_time is None else "timed"
        job = [
            *(mode, conditions.width, conditions.height, rounds, seed),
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
                hint = _CANNOT_STOP if any("not stopping" in text for text in self._warned) else ""
                raise InputError(f"The real game gave up the battle before its last round.{hint}")
            yield _read_report(content, len(robots))
        self.receive()

    def contents_of(self, jar: Path) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """The robots and the teams in `jar`, each by class with what it fields."""
        copy = add_jar(self.home / "robots", jar)
        self.send(f"list\n{copy.name}".encode())
        rows = [line.split("\t") for line in self.receive()[1].decode().split("\n") if line]
        robots, teams = (
            {name: members for kind, name, *members in rows if kind == wanted} for wanted in ("robot", "team")
        )
        return robots, teams

    def erase_robots_data(self) -> None:
        """Between battles, removes the files that robots have saved."""
        shutil.rmtree(self.home / "robots" / ".data", ignore_errors=True)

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
            text = self.last_warning = _printable(content)
            if text not in self._warned and len(self._warned) < _MOST_WARNINGS:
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
def start_game(install: Install, teams: Sequence[Team], thinking_time: float | None = None) -> Iterator[Game]:
    """A game that can field `teams`. `thinking_time` is the seconds that a robot may take over a turn.

    Without that limit, the game and the calling thread keep to one core. With it they may not, since Java's
    compiler and collector would then take their time from the robots'.
    """
    with ExitStack() as stack:
        if thinking_time is None:
            stack.enter_context(on_one_core())
        scratch = tempfile.TemporaryDirectory(prefix="counterplay-robocode-", ignore_cleanup_errors=True)
        home, key = Path(stack.enter_context(scratch)), secrets.token_hex(KEY_LENGTH // 2)
        entrants = furnish(home, install, teams, key, thinking_time)
        command = [
            *(str(install.java), *_JAVA_OPTIONS),
            # Robots then think at the same time, so all relays can share one message a turn.
            f"-DPARALLEL={str(any(RELAY in team for team in teams)).lower()}",
            *("-cp", os.pathsep.join(map(str, (*install.jars, install.classes() / "host.zip")))),
            *("host.Host", str(home), str(PATIENCE_SECONDS)),
        ]
        log = stack.enter_context(tempfile.TemporaryFile())
        process = subprocess.Popen(
            command, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        )
        stack.callback(_end, process)
        game = Game(process, home, entrants, log, thinking_time)
        game.send(key.encode())
        game.receive()
        yield game


def measure_thinking_time(install: Install) -> float:
    """The seconds a turn that the game allows on this machine. Its benchmark takes 5 s."""
    teams = [PUPPETS[-1:]] * 2
    with start_game(install, teams, TO_BE_MEASURED) as game:
        list(game.play(teams, Conditions(), 1, 0))
        return stored_thinking_time(game.home)


def _read_report(content: bytes, robots: int) -> Report:
    turns, winner = map(int, _OUTCOME.unpack_from(content))
    layout = record(
        outcome=("f8", 2),
        scores=(Score.dtype, (robots,)),
        conduct=(Conduct.dtype, (robots,)),
        states=(TankState.dtype, (turns + 1, robots)),
        points=("f8", (turns + 1, robots)),
    )
    _, scores, conduct, states, points = (
        np.frombuffer(content, layout, 1)[name][0] for name in layout.names or ()
    )
    shots = np.frombuffer(content, Shot.dtype, offset=layout.itemsize)
    return Report(turns, winner, scores, conduct, points, (states, shots))


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(BrokenPipeError), process:
        pass
    process.wait()


def _printable(content: bytes) -> str:
    """Robots choose some of these words, so they may not steer the terminal."""
    text = " ".join(content.decode(errors="replace").split())[:600]
    return "".join(filter(str.isprintable, text))
