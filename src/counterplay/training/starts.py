"""`--from`: the weights with which a run begins."""

from counterplay.core.errors import InputError
from counterplay.learn.tasks import Parameters
from counterplay.tanks.brain.riposte.weights import flatten, load_weights
from counterplay.training.fit_settings import RIPOSTE
from counterplay.training.run import Run, untrained_parameters
from counterplay.training.settings import SHIPPED, RiposteSettings, TrainSettings


def method_of(source: str) -> str:
    return RIPOSTE if source == SHIPPED else Run(source).settings.method


def starting_parameters(settings: TrainSettings | RiposteSettings, source: str | None) -> Parameters:
    """`source` is where `settings.start_from` now is."""
    if source is None:
        return untrained_parameters(settings)
    if ((method := method_of(source)) == RIPOSTE) != isinstance(settings, RiposteSettings):
        raise InputError(
            f"{settings.start_from} was trained by {method}, whose weights {settings.method} cannot use. "
            "Leave out --method."
        )
    if source == SHIPPED:
        return flatten(load_weights())
    run = Run(source)
    if isinstance(settings, TrainSettings) and isinstance(run.settings, TrainSettings):
        theirs = _network_flags(run.settings)
        if flags := [flag for flag in theirs if flag not in _network_flags(settings)]:
            raise InputError(
                f"{settings.start_from} has another network. To start from it, add {' '.join(flags)}."
            )
    return run.parameters


def _network_flags(settings: TrainSettings) -> list[str]:
    return [
        f"--controls {settings.controls}",
        f"--memory {'on' if settings.pilot.remembers else 'off'}",
        " ".join(["--hidden-sizes", *map(str, settings.hidden_sizes)]),
    ]
