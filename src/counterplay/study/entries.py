"""A study's entries: each one's settings, checked along with the files that they name."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StrictInt

from counterplay.core.errors import InputError
from counterplay.core.paths import user_path
from counterplay.core.user_files import names_a_file
from counterplay.learn.settings import LearnSettings, Settings, parse_settings
from counterplay.study import sweeps
from counterplay.training.fit_settings import RIPOSTE
from counterplay.training.own_reward import OwnReward
from counterplay.training.settings import SHIPPED, TrainSettings
from counterplay.training.starts import starting_parameters
from counterplay.training.tank_tasks import TankTasks

MAX_NAME_LENGTH = 80

_SET_BY_THE_STUDY = {"rounds": "rounds", "episodes": "rounds", "seed": "first_seed", "seeds": "seeds"}
_SHARED_BY_ALL = ("rules", "field", "team_size")

Seeds = Annotated[StrictInt, Field(ge=1, le=1000)]


class _Standing(Settings):
    seeds: Seeds | None = None
    ranked: bool = True


class _TankKeys(_Standing, TrainSettings):
    """So that a misspelt key is matched against both kinds."""


class _OtherKeys(_Standing, LearnSettings):
    pass


@dataclass(frozen=True)
class Entry:
    name: str
    settings: LearnSettings  # TrainSettings in the tank game
    seeds: range
    ranked: bool  # whether it takes part in the Friedman and Wilcoxon tests


@dataclass(frozen=True)
class Common:
    """What a study gives each of its entries."""

    settings: Mapping[str, Any]
    in_tanks: bool
    rounds: int
    seeds: range
    written_seeds: int  # before the command's own number replaced it
    home: Path


def entries_of(name: str, own: Mapping[str, Any], common: Common) -> list[Entry]:
    """Several, if it sweeps a setting."""
    with blaming(f"entry {name[: MAX_NAME_LENGTH + 1]!r}"):
        if not name.strip() or len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(f"A name needs from 1 to {MAX_NAME_LENGTH} printable characters.")
        check_not_the_studys(own.keys() - {"seeds"})
        for key in own.keys() & _SHARED_BY_ALL:
            raise InputError(f"All entries play one game, so {key} belongs under [settings].")
        swept = sweeps.expand(name, {"method": name, **common.settings, **own})
        return [_entry(label, given, common) for label, given in swept.items()]


def _entry(name: str, given: Mapping[str, Any], common: Common) -> Entry:
    if str(given["method"]).strip().lower() == RIPOSTE:
        raise InputError(
            "A study compares methods that train a network. Rank Riposte's runs in a tournament."
        )
    models = (_TankKeys, TrainSettings) if common.in_tanks else (_OtherKeys, LearnSettings)
    keys: Any = parse_settings(models[0], {**given, "episodes": common.rounds})
    if keys.seeds and keys.seeds > common.written_seeds:
        raise InputError(f"seeds = {keys.seeds}, but the study has only {common.written_seeds}.")
    settings = parse_settings(models[1], keys.model_dump(exclude=set(_Standing.model_fields)))
    if isinstance(settings, TrainSettings):
        check_size(settings)
        if source := settings.start_from:
            starting_parameters(
                settings, source if source == SHIPPED else str(common.home / user_path(source))
            )
        if names_a_file(settings.reward):
            OwnReward(common.home / user_path(settings.reward))
    if names_a_file(settings.method):
        settings = _completed_by_its_file(settings, common.home)
    return Entry(name, settings, common.seeds[: keys.seeds], keys.ranked)


def own_files(settings: LearnSettings) -> list[str]:
    """Those that an entry names, apart from its opponents."""
    if not isinstance(settings, TrainSettings):
        return [settings.method] * names_a_file(settings.method)
    source = [settings.start_from] if settings.start_from else []
    return [*filter(names_a_file, (settings.method, settings.reward)), *source]


def _completed_by_its_file(settings: LearnSettings, home: Path) -> LearnSettings:
    from counterplay.learn import MAML  # Loads JAX.
    from counterplay.learn.methods import find_method

    method = find_method(settings, home / user_path(settings.method))
    found: dict[str, Any] = {"options": method.options.model_dump(mode="json")}
    if settings.adapts_by == "auto" and issubclass(method.learner, MAML):
        found["adapts_by"] = "gradient"
    return settings.model_copy(update=found)


def check_size(settings: TrainSettings) -> None:
    """Tasks refuse a network or an update that is too large, whoever the opponent is."""
    TankTasks(settings.model_copy(update={"reward": "share"}), ["SittingDuck"], threads=1)


def check_not_the_studys(keys: Iterable[str]) -> None:
    for key in _SET_BY_THE_STUDY.keys() & keys:
        raise InputError(f"{key} is the whole study's. Set {_SET_BY_THE_STUDY[key]} above the first table.")


@contextmanager
def blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{place}: {error}") from None
