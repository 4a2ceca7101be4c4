"""The programs of `start` with nothing compiled, beside their second start."""

from collections.abc import Iterator

from speed.runs import fresh_path
from speed.start import PROGRAMS
from speed.timing import Row, Yardstick, run_python


def rows() -> Iterator[Row]:
    for name, (_, arguments) in PROGRAMS.items():
        cache = str(fresh_path())
        cold, warm = (run_python(*arguments(), COUNTERPLAY_CACHE=cache).seconds for _ in range(2))
        yield Row(f"Cold start: {name}", "tiny job", cold, "start", Yardstick("warm", warm))
