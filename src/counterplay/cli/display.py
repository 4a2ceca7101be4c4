"""Tables, JSON and progress, for the tank commands."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from counterplay.cli.compiling import error_console
from counterplay.core.intervals import Estimate

_LOG_SECONDS = 10.0


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def percent(estimate: Estimate) -> str:
    return points(estimate, 100, 1)


def points(estimate: Estimate, scale: float = 1, digits: int = 0) -> str:
    mean, low, high = estimate
    margin = "" if low is None or high is None else f" ±{max(high - mean, mean - low) * scale:.{digits}f}"
    return f"{mean * scale:.{digits}f}{margin}"


def print_table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 1), collapse_padding=True, show_edge=False)
    for column, heading in enumerate(headings):
        table.add_column(heading, justify="right" if column else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    console.print(f"{title} (± is a 95% interval)", style="bold")
    console.print(table)


class Bar:
    """A live bar on a terminal; elsewhere, a line now and then."""

    def __init__(self, progress: Progress, label: str, total: int) -> None:
        self._progress, self._logged = progress, time.monotonic()
        self._task = progress.add_task(label, total=total, note="")

    def advance(self, steps: int) -> None:
        self.update(advance=steps)

    def show(self, done: int, total: int) -> None:
        self.update(completed=done, total=total)

    def update(self, **changes: Any) -> None:
        self._progress.update(self._task, **changes)
        if self._progress.disable and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged, task = time.monotonic(), self._progress.tasks[0]
            line = f"{task.description} {task.completed:,.0f}/{task.total:,.0f} {task.fields['note']}"
            print(line.rstrip(), file=sys.stderr)


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Bar]:
    console = error_console()
    columns = (
        TextColumn("{task.description}"),
        BarColumn(20),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        yield Bar(progress, label, total)
