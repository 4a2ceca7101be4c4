"""A run's metrics as TensorBoard curves."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from counterplay.core.errors import InputError
from counterplay.training.folder import RunFolder

_COUNTERS = ("updates", "episodes", "samples")


def writer_class() -> Any:
    try:
        from tensorboardX import SummaryWriter
    except ImportError:
        raise InputError("TensorBoard curves need an extra: pip install 'counterplay[tensorboard]'") from None
    return SummaryWriter


@contextmanager
def curves_in(folder: RunFolder, counter: str) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Starts again from metrics.jsonl, so that a kill leaves no stray points. Gives what adds an update."""
    for stale in folder.path.glob("tensorboard/events.out.tfevents.*"):
        stale.unlink()
    with writer_class()(str(folder.path / "tensorboard"), flush_secs=5) as writer:

        def add(metrics: Mapping[str, Any]) -> None:
            for tag, value in _scalars(metrics, ""):
                if tag not in _COUNTERS:
                    writer.add_scalar(tag, value, metrics[counter])

        for metrics in folder.updates():
            add(metrics)
        yield add


def _scalars(metrics: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, float]]:
    for name, value in metrics.items():
        if isinstance(value, Mapping) and name != "league":  # Its snapshots come and go.
            yield from _scalars(value, f"{prefix}{name}/")
        elif isinstance(value, int | float):
            yield prefix + name, value
