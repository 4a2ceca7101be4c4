"""What a study is, and reading one from TOML. Every fault is named here, before any job starts."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StrictInt

from counterplay.core.errors import InputError, check_range
from counterplay.core.paths import user_path
from counterplay.core.user_files import names_a_file
from counterplay.learn.settings import Settings, parse_settings
from counterplay.study.opponents import OpponentFiles, gather_files
from counterplay.study.schedule import default_checkpoints, default_evaluation
from counterplay.tanks.bots.programs import UNSEEN_BOTS
from counterplay.training.fit_settings import RIPOSTE
from counterplay.training.opponents import expand_opponents
from counterplay.training.own_reward import OwnReward
from counterplay.training.settings import SELF, SHIPPED, GameSettings, TrainSettings
from counterplay.training.starts import starting_parameters
from counterplay.training.tank_tasks import TankTasks

PAPER = Path(__file__).with_name("paper.toml")
MAX_FILE_BYTES = 1_000_000
MAX_ENTRIES = 200
MAX_JOBS = 10_000
MAX_NAME_LENGTH = 80

_SET_BY_THE_STUDY = {"rounds": "rounds", "episodes": "rounds", "seed": "first_seed", "seeds": "seeds"}
_SHARED_BY_ALL = ("rules", "field", "team_size")

Seeds = Annotated[StrictInt, Field(ge=1, le=1000)]


class Evaluation(Settings):
    """The fixed evaluation, which every entry takes at every checkpoint."""

    opponents: tuple[str, ...] | None = None
    """Those that give the score. By default the shared training opponents."""
    unseen: tuple[str, ...] | None = None
    """Also played once converged. By default those of the other seven sample bots that nobody trains on."""
    battles: StrictInt = Field(ge=1, le=10_000)
    """Battles against each opponent at each checkpoint."""
    adapt_rounds: StrictInt = Field(10, ge=0, le=1000)
    """A battle's first rounds, which are for adapting and are not scored."""
    scored_rounds: StrictInt = Field(10, ge=1, le=1000)
    """The rounds that follow them."""
    tactics_rounds: StrictInt = Field(ge=0, le=10_000)
    """Rounds against Crazy that are watched for tactics, for the trained and the untrained policy."""


class _Outline(Settings):
    title: str = Field("Study", max_length=200)
    rounds: StrictInt = Field(50_000, ge=1, le=10_000_000)
    seeds: Seeds = 10
    first_seed: StrictInt = Field(0, ge=0, le=2**62)
    checkpoints: tuple[Annotated[StrictInt, Field(ge=0)], ...] | None = Field(None, max_length=1000)
    targets: tuple[float, ...] = Field((), max_length=20)
    settings: dict[str, Any] = Field({})
    evaluation: dict[str, Any] = Field({})
    entries: dict[str, dict[str, Any]] = Field({}, max_length=MAX_ENTRIES)


class _Standing(Settings):
    seeds: Seeds | None = None
    ranked: bool = True


class _EntryKeys(_Standing, TrainSettings):
    """So that a misspelt key is matched against both kinds."""


@dataclass(frozen=True)
class Entry:
    name: str
    settings: TrainSettings
    seeds: range
    ranked: bool  # whether it takes part in the Friedman and Wilcoxon tests


@dataclass(frozen=True)
class Study:
    title: str
    rounds: int
    seeds: range
    checkpoints: tuple[int, ...]
    targets: tuple[float, ...]
    entries: tuple[Entry, ...]
    evaluation: Evaluation
    opponents: tuple[str, ...]  # the evaluation's, with defaults filled in and `mixed` spelt out
    unseen: tuple[str, ...]
    files: OpponentFiles


def load_study(source: str | os.PathLike[str], rounds: int | None = None, seeds: int | None = None) -> Study:
    """Reads `paper` or a TOML file. `rounds` and `seeds` replace the file's own."""
    path = PAPER if isinstance(source, str) and source.strip().lower() == "paper" else user_path(source)
    if not path.is_file():
        raise InputError(f"There is no study file {source}. Give the path of a TOML file, or `paper`.")
    with _blaming(str(source)):
        check_range("A study file's size in bytes", path.stat().st_size, 0, MAX_FILE_BYTES)
        try:
            content = tomllib.loads(path.read_text("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError("This is not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"This is not valid TOML: {error}.") from None
        return _resolve({"title": path.stem} | content, path.parent, rounds, seeds)


def _resolve(content: Mapping[str, Any], home: Path, rounds: int | None, seeds: int | None) -> Study:
    written = parse_settings(_Outline, content)
    changes = {name: value for name, value in (("rounds", rounds), ("seeds", seeds)) if value is not None}
    outline = parse_settings(_Outline, {**content, **changes})
    if not outline.entries:
        raise InputError('A study needs entries. Add a table such as [entries.PPO] with method = "ppo".')
    with _blaming("[settings]"):
        _check_not_the_studys(outline.settings)
        shared = parse_settings(TrainSettings, outline.settings)
    entries = tuple(_entry(name, outline, written.seeds, home) for name in outline.entries)
    check_range("The number of jobs", sum(len(entry.seeds) for entry in entries), 1, MAX_JOBS)
    trained = {team: entry.name for entry in entries for team in _teams(entry.settings.opponents, shared)}
    with _blaming("[evaluation]"):
        evaluation = parse_settings(Evaluation, default_evaluation(outline.rounds) | outline.evaluation)
        opponents = _teams(shared.opponents if evaluation.opponents is None else evaluation.opponents, shared)
        if SELF in (*_teams(evaluation.opponents or (), shared), *_teams(evaluation.unseen or (), shared)):
            raise InputError(f"{SELF} is another team for each entry, so it cannot score them.")
        if not (opponents := tuple(name for name in opponents if name != SELF)):
            raise InputError("opponents is empty. Name at least one to score the entries against.")
        unseen = _unseen(evaluation, shared, trained, opponents)
        for entry in entries:
            with _blaming(f"adapt_rounds, for {entry.name}"):
                rounds = evaluation.adapt_rounds
                _check_size(
                    entry.settings.model_copy(update={"episodes": rounds, "episodes_per_update": rounds})
                )
    own_files = {name for entry in entries for name in _own_files(entry.settings)}
    return Study(
        outline.title,
        outline.rounds,
        range(outline.first_seed, outline.first_seed + outline.seeds),
        _checkpoints(written, outline.rounds),
        outline.targets,
        entries,
        evaluation,
        opponents,
        unseen,
        gather_files({*trained, *opponents, *unseen} - {SELF}, own_files, shared.team_size, home),
    )


def _entry(name: str, outline: _Outline, written_seeds: int, home: Path) -> Entry:
    own = outline.entries[name]
    with _blaming(f"entry {name[: MAX_NAME_LENGTH + 1]!r}"):
        if not name.strip() or len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(f"A name needs from 1 to {MAX_NAME_LENGTH} printable characters.")
        _check_not_the_studys(own.keys() - {"seeds"})
        for key in own.keys() & _SHARED_BY_ALL:
            raise InputError(f"All entries play one game, so {key} belongs under [settings].")
        given = {"method": name, **outline.settings, **own, "rounds": outline.rounds}
        if str(given["method"]).strip().lower() == RIPOSTE:
            raise InputError(
                "A study compares methods that train a network. Rank Riposte's runs in a tournament."
            )
        keys = parse_settings(_EntryKeys, given)
        if keys.seeds and keys.seeds > written_seeds:
            raise InputError(f"seeds = {keys.seeds}, but the study has only {written_seeds}.")
        settings = parse_settings(TrainSettings, keys.model_dump(exclude=set(_Standing.model_fields)))
        _check_size(settings)
        settings = _with_own_files(settings, home)
    count = min(keys.seeds or outline.seeds, outline.seeds)
    return Entry(name, settings, range(outline.first_seed, outline.first_seed + count), keys.ranked)


def _own_files(settings: TrainSettings) -> list[str]:
    """Those that an entry names, apart from its opponents."""
    source = [settings.start_from] if settings.start_from else []
    return [*filter(names_a_file, (settings.method, settings.reward)), *source]


def _with_own_files(settings: TrainSettings, home: Path) -> TrainSettings:
    """Tries each file, and fills in what a method's own says."""
    if source := settings.start_from:
        starting_parameters(settings, source if source == SHIPPED else str(home / user_path(source)))
    if names_a_file(settings.reward):
        OwnReward(home / user_path(settings.reward))
    if not names_a_file(settings.method):
        return settings
    from counterplay.learn import MAML  # Loads JAX.
    from counterplay.learn.methods import find_method

    method = find_method(settings, home / user_path(settings.method))
    found: dict[str, Any] = {"options": method.options.model_dump(mode="json")}
    if settings.adapts_by == "auto" and issubclass(method.learner, MAML):
        found["adapts_by"] = "gradient"
    return settings.model_copy(update=found)


def _check_size(settings: TrainSettings) -> None:
    """Tasks refuse a network or an update that is too large, whoever the opponent is."""
    TankTasks(settings.model_copy(update={"reward": "share"}), ["SittingDuck"], threads=1)


def _check_not_the_studys(keys: Iterable[str]) -> None:
    for key in _SET_BY_THE_STUDY.keys() & keys:
        raise InputError(f"{key} is the whole study's. Set {_SET_BY_THE_STUDY[key]} above the first table.")


def _teams(names: tuple[str, ...], shared: GameSettings) -> tuple[str, ...]:
    tidied = parse_settings(GameSettings, {"opponents": names}).opponents if names else ()
    return tuple(expand_opponents(tidied, shared.team_size))


def _unseen(
    evaluation: Evaluation, shared: GameSettings, trained: Mapping[str, str], scored: tuple[str, ...]
) -> tuple[str, ...]:
    if evaluation.unseen is None:
        met = {member for team in (*trained, *scored) for member in team.split(",")}
        return tuple(name for name in UNSEEN_BOTS if name not in met)
    unseen = _teams(evaluation.unseen, shared)
    for team in unseen:
        if team in trained or team in scored:
            reason = f"{trained[team]} trains on it" if team in trained else "it is among the opponents too"
            raise InputError(f"{team} cannot be unseen: {reason}.")
    return unseen


def _checkpoints(written: _Outline, rounds: int) -> tuple[int, ...]:
    if written.checkpoints is None:
        return default_checkpoints(rounds)
    for checkpoint in written.checkpoints:
        check_range("Each of the checkpoints", checkpoint, 0, written.rounds)
    return tuple(sorted({0, rounds, *(point for point in written.checkpoints if point < rounds)}))


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{place}: {error}") from None
