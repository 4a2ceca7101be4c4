"""The two stopwatches, for calls and for whole programs, and the row that reports a timing."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).parents[2]
PEER_LEAD = 2
# Does some work, and returns how many units of it.
Work = Callable[[], float]

# A child's peak memory starts at its parent's, so programs are started from this small one.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Yardstick(NamedTuple):
    name: str
    cost: float
    lead: float = 1  # How many times cheaper we aim to be.


class Row(NamedTuple):
    feature: str
    case: str
    cost: float  # Seconds for one `unit`, or megabytes if that is "MB".
    unit: str
    yardstick: Yardstick | None
    note: str = ""

    @property
    def gap(self) -> float | None:
        return self.yardstick and self.cost * self.yardstick.lead / self.yardstick.cost

    def __str__(self) -> str:
        beside = "no yardstick is installed"
        if self.yardstick:
            name, cost, lead = self.yardstick
            beside = f"{name}: {self._amount(cost)}"
            if lead != 1:
                beside += f", so {cost / self.cost:,.1f}x where {lead:g}x is the aim"
        gap = f"{self.gap:9,.2f}" if self.gap else " " * 9
        own = self._amount(self.cost) + ("" if self.unit == "MB" else f"/{self.unit}")
        return f"{gap}  {f'{self.feature}, {self.case}':62} {own:18} {beside}. {self.note}".rstrip()

    def _amount(self, cost: float) -> str:
        if self.unit == "MB":
            return f"{cost:,.0f} MB"
        thousands = sum(cost < limit for limit in (1, 1e-3, 1e-6))
        return f"{cost * 1000**thousands:.3g} {('s', 'ms', 'µs', 'ns')[thousands]}"


class Finished(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the program, or of its largest child.
    output: str


def seconds_each(work: Work, spell: float = 0.05, spells: int = 3) -> float:
    """Seconds a unit, as the median of a few spells. A first call, which may compile, is left out."""
    work()
    costs = []
    for _ in range(spells):
        done, started = 0.0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < spell:
            done += work()
        costs.append(elapsed / done)
    return statistics.median(costs)


def run_python(*arguments: object, **environment: str) -> Finished:
    """Runs a fresh Python from start to exit."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    ended = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"{arguments} failed:\n{ended.stderr}")
    output, _, usage = ended.stdout.rstrip().rpartition("\n")
    seconds, peak = map(float, usage.split())
    return Finished(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), output)


def run_command(*arguments: object, **environment: str) -> Finished:
    return run_python("-m", "counterplay", *arguments, **environment)


def once(call: Callable[..., object], *arguments: object, **keywords: object) -> Work:
    """Work of which one call is one unit."""

    def work() -> int:
        call(*arguments, **keywords)
        return 1

    return work
