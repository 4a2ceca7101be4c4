"""`counterplay.train`: training a tank team."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from counterplay.core.errors import InputError
from counterplay.core.threads import thread_count
from counterplay.core.user_files import names_a_file
from counterplay.core.whole_numbers import require_whole_or_none
from counterplay.learn.settings import LearnSettings, method_named, parse_settings
from counterplay.training.dummy import Dummy
from counterplay.training.fit_settings import RIPOSTE, FitSettings
from counterplay.training.folder import DIGESTS, RunFolder
from counterplay.training.loop import Progress, Trainer, train_in, train_tasks
from counterplay.training.opponents import Opponent, expand_opponents, opponent_digests
from counterplay.training.run import Run, untrained_parameters
from counterplay.training.self_play import SelfPlay
from counterplay.training.settings import (
    SELF,
    GameSettings,
    MatchSettings,
    RiposteSettings,
    TrainSettings,
    model_for,
)
from counterplay.training.sparring import DUMMIES, VARIANTS, listing_digest, log_files
from counterplay.training.starts import method_of, starting_parameters
from counterplay.training.tank_tasks import TankTasks

DEFAULT_FOLDER = "runs/team"
_SPELLINGS = {"rounds": "episodes", "from": "start_from", "from_": "start_from"}
# In the tank game these learn as well as the learners' own defaults, and sooner. Studies keep those.
QUICK_PPO = {"overlap": True, "epochs": 1, "minibatch_size": 512, "learning_rate": 0.004, "gae_lambda": 0.85}


def train(
    settings: TrainSettings | RiposteSettings | None = None,
    /,
    out: str | os.PathLike[str] = DEFAULT_FOLDER,
    *,
    threads: int | None = None,
    keep_policies: int | Sequence[int] = 0,
    progress: Callable[[Progress], object] | None = None,
    tensorboard: bool = False,
    **changes: Any,
) -> Run:
    """Trains a team in the folder `out`. The same call again resumes, and more `rounds` train it on.

    `changes` are the flags of `counterplay train`, such as `method`, `opponents`, `rounds` and `start_from`.
    `keep_policies` keeps the policy at that many evenly spaced points of the run, or after the listed rounds.
    """
    require_whole_or_none(threads=threads)
    given = settings.model_dump(exclude_unset=True) | {"method": settings.method} if settings else {}
    chosen, folder = choose_settings(given | changes, out), RunFolder(out)
    options = {"keep_policies": keep_policies, "progress": progress, "tensorboard": tensorboard}
    if isinstance(chosen, RiposteSettings):
        _train_riposte(chosen, folder, thread_count(threads), options)
    else:
        tasks = TankTasks(chosen, threads=threads)
        digests = opponent_digests(tasks.teams, _stored_digests(folder))
        digests |= {f"the code of {chosen.reward}": tasks.own_reward.digest} if tasks.own_reward else {}
        train_network(tasks, folder, chosen.start_from, digests, **options)
    return Run(out)


def choose_settings(given: Mapping[str, Any], out: str | os.PathLike[str]) -> TrainSettings | RiposteSettings:
    values = {_SPELLINGS.get(name, name): value for name, value in given.items()}
    method = values.get("method")
    if method is None and names_a_file(method := _usual_method(values, RunFolder(out))):
        # A folder from elsewhere must not choose what code runs.
        raise InputError(
            f"That run was trained by the file {method}. If you trust it, add --method {method}."
        )
    method = method_named(method, RIPOSTE)
    model = model_for(method)
    others = TrainSettings if method == RIPOSTE else RiposteSettings
    foreign = [name for name in values if name in others.model_fields.keys() - model.model_fields.keys()]
    if foreign and not names_a_file(method):
        remedy = "choose another, such as --method ppo" if method == RIPOSTE else "use --method riposte"
        raise InputError(f"The method {method} has no {' or '.join(foreign)}. Leave that out, or {remedy}.")
    rounds = {"rounds": values.pop("episodes")} if "episodes" in values else {}
    usual = _usual_ppo(RunFolder(out)) if method in ("ppo", "adaptive") else {}
    return parse_settings(model, usual | values | rounds | {"method": method})


def _usual_ppo(folder: RunFolder) -> dict[str, Any]:
    """A run goes on as it began."""
    stored = folder.settings() if folder.settings_path.is_file() else None
    return stored.model_dump(include=set(QUICK_PPO)) if isinstance(stored, LearnSettings) else QUICK_PPO


def _usual_method(values: Mapping[str, Any], folder: RunFolder) -> str:
    if folder.settings_path.is_file():
        return folder.settings().method
    if source := parse_settings(MatchSettings, {"start_from": values.get("start_from")}).start_from:
        return method_of(source)
    of_networks = TrainSettings.model_fields.keys() - RiposteSettings.model_fields.keys()
    return "ppo" if of_networks & values.keys() else RIPOSTE


def train_network(
    tasks: TankTasks, folder: RunFolder, source: str | None, digests: Mapping[str, str], **options: Any
) -> RunFolder:
    """`source` is where the run to start from now is. `options` are those of `train_tasks`."""
    settings = tasks.settings
    return train_tasks(
        tasks,
        settings,
        folder.path,
        task_settings=_game(settings, GameSettings, digests),
        start_from=None if folder.has_begun() else starting_parameters(settings, source),
        threads=tasks.threads,
        wrap=functools.partial(SelfPlay, tasks) if SELF in tasks.names else None,
        **options,
    )


def _train_riposte(
    settings: RiposteSettings, folder: RunFolder, threads: int, options: Mapping[str, Any]
) -> None:
    opponents: dict[str, Opponent | None] = {}  # None for those that the league makes from the learner.
    for name in expand_opponents(settings.opponents, settings.team_size):
        if name == SELF:
            opponents |= dict.fromkeys([SELF, *VARIANTS])
            opponents[DUMMIES] = Opponent(DUMMIES, [Dummy] * settings.team_size)
        else:
            opponents[name] = Opponent.named(name, settings.team_size)
    logs = {given: log_files(given) for given in settings.logs}
    digests = opponent_digests(
        {name: one.team for name, one in opponents.items() if one and name != DUMMIES}, {}
    )
    digests |= {f"the list of logs in {given}": listing_digest(files) for given, files in logs.items()}
    begun = folder.has_begun()
    initial = untrained_parameters(settings) if begun else starting_parameters(settings, settings.start_from)

    def make_trainer() -> Trainer:
        from counterplay.training.riposte_trainer import RiposteTrainer  # Loads JAX.

        state = folder.checkpoint().state if begun else None
        if state and state.episodes == settings.episodes and not (state.files or logs):
            raise InputError(f"{folder.path} is finished and keeps no battles to fit to. Raise rounds too.")
        files = list(dict.fromkeys(file for files in logs.values() for file in files))
        return RiposteTrainer(settings, opponents, initial, files, folder.files_path, threads)

    description = {
        "settings": settings.model_dump(mode="json", include=set(FitSettings.model_fields)),
        "spec": None,
        "task_names": list(opponents),
        "task_settings": _game(settings, MatchSettings, digests),
    }
    train_in(folder, description, settings, make_trainer, **options)


def _game(settings: MatchSettings, model: type[MatchSettings], digests: Mapping[str, str]) -> dict[str, Any]:
    game = settings.model_dump(mode="json", include=set(model.model_fields))
    return game | ({DIGESTS: digests} if digests else {})


def _stored_digests(folder: RunFolder) -> object:
    return folder.settings_path.is_file() and folder.description()["task_settings"].get(DIGESTS)
