"""The game's process: what it holds open, and that it ends with the command."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

COMMAND = [
    "-m",
    "counterplay",
    "battle",
    "SittingDuck",
    "SittingDuck",
    "--engine",
    "robocode",
    "--rounds",
    "9999",
]


def games_under(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"host.Host\0{folder}".encode() in (process / "cmdline").read_bytes():
                found.append(process)
    return found


def wait_for(condition, seconds):
    for _ in range(seconds * 20):
        if result := condition():
            return result
        time.sleep(0.05)
    pytest.fail(f"still waiting after {seconds} s")


def is_playing(game):
    with suppress(OSError):
        return any(name.read_text().startswith("sample.") for name in game.glob("task/*/comm"))


def network_sockets(game):
    tables = "".join(path.read_text() for path in game.glob("net/[tu][cd]p*"))
    held = []
    for file in game.glob("fd/*"):
        with suppress(OSError):
            held.append(str(file.readlink()))
    return [name for name in held if name.startswith("socket:") and f" {name[8:-1]} " in tables]


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -9)],
    ids=["ctrl-c", "interrupt python alone", "kill -9"],
)
def test_nothing_outlives_the_command(install, tmp_path, send, number, status):
    install.classes()
    command = subprocess.Popen(
        [sys.executable, *COMMAND],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        [game, *_] = wait_for(lambda: [*filter(is_playing, games_under(tmp_path))], 60)
        assert not network_sockets(game)
        send(command.pid, number)
        errors = command.communicate(timeout=30)[1]
        assert command.returncode == status
        assert b"Traceback" not in errors
        if number == signal.SIGINT:
            assert not games_under(tmp_path)
        wait_for(lambda: not games_under(tmp_path), 10)
        assert not [*tmp_path.iterdir()]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(command.pid, signal.SIGKILL)
