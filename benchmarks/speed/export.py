"""`counterplay.export` of a jar that is not in the cache, beside javac alone on the sources in that jar."""

import itertools
import os
import subprocess
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import counterplay
from counterplay.robocode.install import find_install
from counterplay.tanks.bots.programs import PAPER_BOTS
from speed.real_game import has_real_game
from speed.runs import fresh_path
from speed.start import RUN
from speed.timing import REPOSITORY, Row, Yardstick, once, seconds_each

SIDES = {
    "Walls": "Walls",
    "my_bot.py": str(REPOSITORY / "examples/my_bot.py"),
    "a pair of networks": str(RUN),
    "five sample bots": ",".join(PAPER_BOTS),
    "Riposte": "Riposte",
}


def compiling(jar: Path) -> Yardstick:
    install, folder = find_install(), fresh_path()
    with zipfile.ZipFile(jar) as packed:
        sources = [packed.extract(name, folder) for name in packed.namelist() if name.endswith(".java")]
    command = [install.javac, "-nowarn", "-cp", os.pathsep.join(map(str, install.jars)), *sources]
    return Yardstick("javac", seconds_each(once(subprocess.run, command, check=True), spells=1))


def row(case: str, side: str) -> Row:
    def export() -> int:
        jars.append(counterplay.export(side, "benchmark.Exported", f"{time.time_ns():x}", fresh_path()))
        return 1

    jars: list[Path] = []
    cost = seconds_each(export, spells=1)
    return Row("export", case, cost, "jar", compiling(jars[-1]), f"{jars[-1].stat().st_size / 1000:,.0f} kB")


def rows() -> Iterator[Row]:
    if has_real_game():
        yield from itertools.starmap(row, SIDES.items())
