"""What a study is, and reading one from TOML. Every fault is named here, before any job starts."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StrictInt

from counterplay.core.errors import InputError, check_range
from counterplay.core.paths import user_path
from counterplay.core.user_files import as_text, names_a_file
from counterplay.learn.settings import LearnSettings, Settings, parse_settings
from counterplay.learn.tasks import Tasks
from counterplay.study.entries import (
    Common,
    Entry,
    Seeds,
    blaming,
    check_not_the_studys,
    check_size,
    entries_of,
    own_files,
)
from counterplay.study.families import load_tasks, scored_names
from counterplay.study.opponents import OpponentFiles, gather_files
from counterplay.study.schedule import default_checkpoints, default_evaluation
from counterplay.study.sweeps import MAX_ENTRIES, expand, swept
from counterplay.tanks.bots.programs import UNSEEN_BOTS
from counterplay.training.opponents import expand_opponents
from counterplay.training.settings import SELF, GameSettings, TrainSettings

PUBLISHED = {path.stem: path for path in sorted(Path(__file__).with_name("published").glob("*.toml"))}
MAX_FILE_BYTES = 1_000_000
MAX_JOBS = 10_000
_NEW_TASKS_SCORED = 20


class FewRounds(Settings):
    """How much of a specialist's lead each entry makes up, in a few rounds against an unseen opponent."""

    after: tuple[Annotated[StrictInt, Field(ge=1, le=1000)], ...] = Field(
        (1, 3, 10), min_length=1, max_length=20
    )
    """The rounds of adapting after which one more is scored."""
    battles: StrictInt = Field(40, ge=1, le=10_000)
    """Battles against each unseen opponent, for each of those."""
    specialists: str
    """The entry whose settings also train a policy on each unseen opponent alone."""
    specialist_rounds: StrictInt = Field(3000, ge=1, le=10_000_000)
    """The training of each, and at most the study's own rounds."""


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
    few_rounds: FewRounds | None = None


class _Outline(Settings):
    title: str = Field("Study", max_length=200)
    rounds: StrictInt = Field(50_000, ge=1, le=10_000_000)
    seeds: Seeds = 10
    first_seed: StrictInt = Field(0, ge=0, le=2**62)
    checkpoints: tuple[Annotated[StrictInt, Field(ge=0)], ...] | None = Field(None, max_length=1000)
    targets: tuple[float, ...] = Field((), max_length=20)
    tasks: str | None = None
    settings: dict[str, Any] = Field({})
    evaluation: dict[str, Any] = Field({})
    entries: dict[str, dict[str, Any]] = Field({}, max_length=MAX_ENTRIES)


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
    tasks: str | None = (
        None  # a family or its file, in place of the tank game; `opponents` are then its tasks
    )


def trained_on(study: Study, entry: Entry) -> Sequence[str]:
    if isinstance(game := entry.settings, TrainSettings):
        return expand_opponents(game.opponents, game.team_size)
    return study.opponents


def load_study(source: str | os.PathLike[str], rounds: int | None = None, seeds: int | None = None) -> Study:
    """Reads a published study, such as `paper`, or a TOML file. `rounds` and `seeds` replace its own."""
    name = source.strip().lower().replace("_", "-") if isinstance(source, str) else ""
    path = PUBLISHED.get(name) or user_path(source)
    if not path.is_file():
        names = ", ".join(PUBLISHED)
        raise InputError(f"There is no study file {source}. Give the path of a TOML file, or one of {names}.")
    with blaming(str(source)):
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
    source = as_text(outline.tasks)
    with blaming("[settings]"):
        check_not_the_studys(outline.settings)
        first = next(iter(expand("", outline.settings).values()))
        shared = parse_settings(LearnSettings if source else TrainSettings, first)
    all_seeds = range(outline.first_seed, outline.first_seed + outline.seeds)
    common = Common(outline.settings, not source, outline.rounds, all_seeds, written.seeds, home)
    entries: list[Entry] = []
    for name, own in outline.entries.items():
        entries += entries_of(name, own, common)
        check_range("The number of entries", len(entries), 1, MAX_ENTRIES)
    if len({entry.name for entry in entries}) < len(entries):
        raise InputError("A sweep makes an entry with the name of another. Rename one.")
    check_range("The number of jobs", sum(len(entry.seeds) for entry in entries), 1, MAX_JOBS)
    others = {name for entry in entries for name in own_files(entry.settings)}
    if isinstance(shared, TrainSettings):
        evaluation, opponents, unseen, teams = _tank_evaluation(outline, shared, entries)
        files = gather_files(teams, others, shared.team_size, home)
    else:
        tasks = load_tasks(home / user_path(source) if names_a_file(source) else source)
        evaluation, opponents, unseen = _other_evaluation(outline, entries, tasks), scored_names(tasks), ()
        files = gather_files((), {*others, *filter(names_a_file, [source])}, 0, home)
    checkpoints = _checkpoints(written, outline.rounds)
    parts = (
        checkpoints,
        outline.targets,
        tuple(entries),
        evaluation,
        opponents,
        unseen,
        files,
        source or None,
    )
    return Study(outline.title, outline.rounds, all_seeds, *parts)


def _tank_evaluation(
    outline: _Outline, shared: TrainSettings, entries: Sequence[Entry]
) -> tuple[Evaluation, tuple[str, ...], tuple[str, ...], set[str]]:
    """Also the opponents that give the score, the unseen ones, and every team that any job meets."""
    games = {entry.name: entry.settings for entry in entries if isinstance(entry.settings, TrainSettings)}
    trained = {team: name for name, game in games.items() for team in _teams(game.opponents, shared)}
    with blaming("[evaluation]"):
        evaluation = parse_settings(Evaluation, default_evaluation(outline.rounds) | outline.evaluation)
        if evaluation.opponents is None and "opponents" in swept(outline.settings):
            raise InputError("The training opponents are swept, so name the opponents that give the score.")
        opponents = _teams(shared.opponents if evaluation.opponents is None else evaluation.opponents, shared)
        if SELF in (*_teams(evaluation.opponents or (), shared), *_teams(evaluation.unseen or (), shared)):
            raise InputError(f"{SELF} is another team for each entry, so it cannot score them.")
        if not (opponents := tuple(name for name in opponents if name != SELF)):
            raise InputError("opponents is empty. Name at least one to score the entries against.")
        unseen = _unseen(evaluation, shared, trained, opponents)
        most = evaluation.adapt_rounds
        if few := evaluation.few_rounds:
            _check_few_rounds(few, games, unseen)
            most = max(most, *few.after)
        budget = dict.fromkeys(["episodes", "episodes_per_update"], most)
        for name, game in games.items():
            with blaming(f"adapt_rounds, for {name}"):
                check_size(game.model_copy(update=budget))
    return evaluation, opponents, unseen, {*trained, *opponents, *unseen} - {SELF}


def _check_few_rounds(few: FewRounds, games: Mapping[str, TrainSettings], unseen: Sequence[str]) -> None:
    if not unseen:
        raise InputError("few_rounds is played against the unseen opponents, and there are none.")
    if few.specialists not in games:
        raise InputError(f"specialists must name one of the entries: {', '.join(games):.300}.")
    if all(game.pilot.remembers for game in games.values()):
        raise InputError("few_rounds needs an entry without memory, to stand for one policy that suits all.")
    if list(few.after) != sorted(set(few.after)):
        raise InputError(f"after must rise, and {list(few.after)} does not.")


def _other_evaluation(outline: _Outline, entries: Sequence[Entry], tasks: Tasks) -> Evaluation:
    for entry in entries:
        if entry.settings.method == "adaptive" and not tasks.names:
            raise InputError(f"{entry.name} chooses among lasting tasks, and these are drawn afresh.")
    with blaming("[evaluation]"):
        for key in outline.evaluation.keys() & {"opponents", "unseen", "tactics_rounds", "few_rounds"}:
            raise InputError(f"{key} belongs to the tank game.")
        usual = default_evaluation(outline.rounds) if tasks.names else {"battles": _NEW_TASKS_SCORED}
        return parse_settings(Evaluation, usual | outline.evaluation | {"tactics_rounds": 0})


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
