"""Telling a user at a terminal that the wait is for the compiler."""

import functools
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner


def error_console() -> Console:
    """Whatever is live on standard error must share one, or each would draw over the others."""
    return _console_for(getattr(sys.stderr, "rich_proxied_file", sys.stderr))


@functools.cache
def _console_for(stream: TextIO) -> Console:
    return Console(file=stream)


class Notice:
    """A spinner, below any progress bar, for as long as some thread is compiling."""

    def __init__(self) -> None:
        self._spinner = Spinner("line")
        self._live = Live(self._spinner, console=error_console(), transient=True, redirect_stdout=False)
        self._lock, self._begun, self._ended = threading.Lock(), 0, 0

    @contextmanager
    def showing(self) -> Iterator[None]:
        with self._lock:
            self._begun += 1
            self._spinner.update(text=f"Compiling, part {self._begun}. Later starts skip this.")
            self._live.start(refresh=True)
        try:
            yield
        finally:
            with self._lock:
                self._ended += 1
                if self._ended == self._begun:
                    self._live.stop()
