"""A run folder: its settings, versions, metrics, checkpoint and kept policies. Reading it needs no JAX."""

import hashlib
import importlib.metadata
import json
import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import safetensors.numpy
from pydantic import Field

from counterplay.core.errors import InputError
from counterplay.core.files import is_draft, write_atomically
from counterplay.core.paths import user_path
from counterplay.learn.network import Network
from counterplay.learn.settings import LearnSettings, Model, parse_settings
from counterplay.learn.state import GROUPS, State
from counterplay.learn.tasks import Batch, DivergedError, Parameters, Spec, check_batch
from counterplay.training.fit_settings import RIPOSTE, FitSettings
from counterplay.training.stored import Stored, check_format, differences, holding, reading

FORMAT = 2  # It only adds to format 1: the method riposte, leagues, backlogs, and the keys that they need.
DIGESTS = "opponent_digests"  # Among the task settings: those of all files that the run depends on.
_KIND = "counterplay run"
_PACKAGES = ("counterplay", "jax", "jaxlib", "numba", "numpy", "optax")
_RESTORE = "Restore it from a copy, or train again into a new folder."
_BUDGETS = ("episodes", "fit_steps")
_OWN_FILE = r"^\d+-\d+(-real)?\.battle$"

_Count = Annotated[int, Field(strict=True, ge=0, lt=2**62)]
_Figure = Annotated[float, Field(strict=True)]
_Means = dict[str, _Figure | None]


class _Description(Stored):
    settings: dict[str, Any]
    spec: Spec | None  # None for Riposte, which is no single network.
    task_names: list[Any]
    task_settings: dict[str, Any]
    keep_policies: int | list[int]


class _Counters(Stored):
    updates: _Count
    episodes: _Count
    samples: _Count


class _Header(Stored):
    counters: _Counters
    metrics_size: _Count
    files: tuple[Annotated[str, Field(pattern=_OWN_FILE)], ...] = ()


class _Played(Stored):
    mean: _Means
    tasks: dict[str, _Means] = Field({})


class _Update(_Counters, _Played):
    phases: dict[str, _Played] = Field({})
    task_weights: dict[str, Annotated[_Figure, Field(ge=0, le=1e6)]] = Field({})


class _Software(Stored):
    versions: dict[str, str]


class Checkpoint(NamedTuple):
    state: State
    metrics_size: int  # Bytes of metrics.jsonl that belong to `state`; any more were written after it.


class RunFolder:
    """Reads what any method wrote, in any game.

    >>> from counterplay import train_tasks
    >>> from counterplay.learn import LearnSettings, Navigation
    >>> _ = train_tasks(Navigation(), LearnSettings(episodes=200), "runs/first", keep_policies=2)
    >>> run = RunFolder("runs/first")
    >>> run.settings().method, run.metrics()[-1]["episodes"], run.kept_policies()
    ('ppo', 200, [0, 100, 200])
    >>> latest, halfway = run.parameters(), run.parameters(100)
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = user_path(path)
        self.settings_path = self.path / "settings.json"
        self.metrics_path = self.path / "metrics.jsonl"
        self.checkpoint_path = self.path / "checkpoint.safetensors"
        self.files_path = self.path / "battles"
        self._versions_path = self.path / "versions.json"

    def description(self) -> dict[str, Any]:
        """What defines the run: `settings`, `spec`, `task_names`, `task_settings` and `keep_policies`."""
        if not self.settings_path.is_file():
            raise InputError(f"{self.path} is not a run folder: it has no settings.json.")
        with reading(self.settings_path, _RESTORE):
            stored = json.loads(self.settings_path.read_bytes())
            if not isinstance(stored, dict) or stored.get("kind") != _KIND:
                raise InputError(f"{self.path} is not a run folder: its settings.json is another program's.")
            check_format(stored.get("format"), FORMAT, self.settings_path)
            _Description.model_validate(stored)
        return {name: stored[name] for name in _Description.model_fields}

    def settings(self) -> LearnSettings | FitSettings:
        stored = self.description()["settings"]
        if stored.get("method") == RIPOSTE:
            return self.parsed(FitSettings, stored)
        return self.parsed(LearnSettings, stored)

    def parsed(self, model: type[Model], stored: Mapping[str, Any]) -> Model:
        """Part of the description as settings. An error names the file, since the user typed none of them."""
        try:
            return parse_settings(model, stored)
        except InputError as error:
            raise InputError(f"{self.settings_path} is damaged, or from a later release. {error}") from None

    def spec(self) -> Spec | None:
        return _Description.model_validate(self.description()).spec

    def has_begun(self) -> bool:
        return self.checkpoint_path.exists() or (
            self.metrics_path.exists() and self.metrics_path.stat().st_size > 0
        )

    def checkpoint(self) -> Checkpoint:
        if not self.checkpoint_path.exists():
            self.description()
            remedy = _RESTORE if self.has_begun() else "Run its training command again."
            raise InputError(f"{self.path} has no checkpoint.safetensors. {remedy}")
        arrays, header = _read_arrays(self.checkpoint_path)
        groups: dict[str, Any] = {name: {} for name in GROUPS}
        with reading(self.checkpoint_path, _RESTORE):
            for key, array in arrays.items():
                group, name = key.split("/", 1)
                groups[group][name] = array
            checked = _Header.model_validate(header)
        self._check_policy(groups["parameters"], self.checkpoint_path)
        if checked.counters.episodes > self.settings().episodes:
            raise InputError(f"{self.checkpoint_path} is past the budget in settings.json. {_RESTORE}")
        state = State(**groups, **checked.counters.model_dump(), files=checked.files)
        return Checkpoint(state, checked.metrics_size)

    def check_resumable(self, saved: State, fresh: State) -> None:
        """`fresh` shows which arrays the method keeps. Bytes, such as a bandit, may vary in length."""

        def layout(state: State) -> dict[tuple[str, str], object]:
            return {
                (group, name): (array.dtype, array.ndim if array.dtype == np.uint8 else array.shape)
                for group, arrays in state.groups().items()
                for name, array in arrays.items()
                if group not in ("league", "backlog") or name == "bandit"
            }

        def has_its_league() -> bool:
            from counterplay.training.league import League  # Loads the game, which other tasks do not need.

            return League.from_arrays(saved.league).fits(League.from_arrays(fresh.league))

        if layout(saved) != layout(fresh) or (saved.league and not has_its_league()):
            raise InputError(f"{self.checkpoint_path} was not trained as settings.json says. {_RESTORE}")
        if saved.backlog:
            with reading(self.checkpoint_path, _RESTORE):
                _check_backlog(saved.backlog, self.spec())

    def parameters(self, episodes: int | None = None) -> Parameters:
        """The latest policy, or the one kept after `episodes` episodes."""
        if episodes is None:
            return self.checkpoint().state.parameters
        if episodes not in self.kept_policies():
            raise InputError(
                f"{self.path} kept policies after {self.kept_policies()} episodes, not {episodes}."
            )
        parameters, _ = _read_arrays(self._policy_path(episodes))
        self._check_policy(parameters, self._policy_path(episodes))
        return parameters

    def kept_policies(self) -> list[int]:
        """How many episodes had been played when each was kept."""
        stems = (path.stem for path in self.path.glob("policies/*.safetensors"))
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    def metrics(self) -> list[dict[str, Any]]:
        """One record for each update up to the checkpoint."""
        return list(self.updates())

    def updates(self, statistics: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
        """The records of `metrics`, read one at a time. Every mean must have the `statistics`."""
        size, names = self.checkpoint().metrics_size, list(map(str, self.description()["task_names"]))
        self._check_metrics(size)
        may_only_fit = isinstance(self.settings(), FitSettings)
        if not size:
            return
        with reading(self.metrics_path, _RESTORE), self.metrics_path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(size - file.tell()), b""), 1):
                record = json.loads(line)
                update = _Update.model_validate(record)
                only_fitted = may_only_fit and record.get("tasks") == update.mean == update.task_weights == {}
                if statistics and not only_fitted and not _is_complete(update, names, statistics):
                    raise ValueError(f"line {number} does not fit the run")
                yield record

    def versions(self) -> list[dict[str, Any]]:
        """Each set of `versions` that has trained here, and `from_episode` when."""
        with reading(self._versions_path, "Delete it to go on."):
            history = json.loads(self._versions_path.read_bytes()) if self._versions_path.exists() else []
            return [entry | _Software.model_validate(entry).model_dump() for entry in history]

    @contextmanager
    def claimed(self, description: Mapping[str, Any]) -> Iterator[None]:
        """Holds the folder, once it proves to be empty or the run that `description` defines or extends."""
        with holding(self.path, "run", self.settings_path, lambda: self._check_is_for(description)):
            for draft in [
                *self.path.glob(".*.tmp"),
                *self.path.glob("policies/.*.tmp"),
                *self.files_path.glob(".*.tmp"),
            ]:
                if is_draft(draft):
                    draft.unlink()
            is_new = not self.settings_path.exists()
            if is_new:
                self.describe(description)
            try:
                yield
            except InputError:
                if is_new and not self.has_begun():  # So that the command, once put right, is not refused.
                    self.settings_path.unlink()
                raise

    def describe(self, description: Mapping[str, Any]) -> None:
        """Writes settings.json, if it is new or its budget has been raised."""
        if not self.settings_path.exists() or any(self._changes(description)):
            _write_json(self.settings_path, {"kind": _KIND, "format": FORMAT, **description})

    def tidy(self, state: State) -> None:
        """Deletes the battles that the checkpoint `state` has done with, or that were played after it."""
        for path in self.files_path.glob("*"):
            if path.name not in state.files and re.match(_OWN_FILE, path.name):
                path.unlink()
        with suppress(OSError):
            self.files_path.rmdir()

    def record_versions(self, episodes: int) -> None:
        """Notes the software that trains from `episodes` on, unless it is the same as before."""
        versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
        versions |= {"python": platform.python_version(), "machine": platform.machine()}
        history = self.versions()
        if not history or history[-1]["versions"] != versions:
            _write_json(self._versions_path, [*history, {"from_episode": episodes, "versions": versions}])

    def rewind_metrics(self, size: int) -> None:
        self._check_metrics(size)
        with self.metrics_path.open("ab") as file:
            file.truncate(size)

    def append_metrics(self, metrics: Mapping[str, Any]) -> int:
        """Returns the file's new size."""
        try:
            line = json.dumps(metrics, allow_nan=False)
        except ValueError:
            raise DivergedError("An update's metrics hold NaN or infinity.") from None
        with self.metrics_path.open("ab") as file:
            file.write(line.encode() + b"\n")
            return file.tell()

    def save(self, checkpoint: Checkpoint) -> None:
        with self.metrics_path.open("ab") as file:
            os.fsync(file.fileno())  # The checkpoint must never count metrics that a power cut could lose.
        state = checkpoint.state
        arrays = {f"{group}/{name}": part[name] for group, part in state.groups().items() for name in part}
        counters = {"updates": state.updates, "episodes": state.episodes, "samples": state.samples}
        header = {"counters": counters, "metrics_size": checkpoint.metrics_size, "files": list(state.files)}
        _write_arrays(self.checkpoint_path, arrays, **header)
        self.tidy(state)

    def keep_policy(self, state: State) -> None:
        path = self._policy_path(state.episodes)
        path.parent.mkdir(exist_ok=True)
        _write_arrays(path, state.parameters)

    def _policy_path(self, episodes: int) -> Path:
        return self.path / "policies" / f"{episodes:09}.safetensors"

    def _check_metrics(self, size: int) -> None:
        if size and (not self.metrics_path.exists() or self.metrics_path.stat().st_size < size):
            raise InputError(f"{self.metrics_path} is missing or ends before the checkpoint. {_RESTORE}")

    def _check_policy(self, parameters: Parameters, path: Path) -> None:
        spec, settings = self.spec(), self.settings()
        shapes = {name: array.shape for name, array in parameters.items()}
        if isinstance(settings, LearnSettings) and (
            spec is None or shapes != Network(spec, settings.hidden_sizes).shapes()
        ):
            raise InputError(f"The network in {path} is not the one that settings.json describes. {_RESTORE}")
        if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in parameters.values()):
            raise InputError(f"{path} is damaged (its weights are not finite 32-bit floats). {_RESTORE}")

    def _check_is_for(self, description: Mapping[str, Any]) -> None:
        stored, given = self.settings().model_dump(), description["settings"]
        if stored["method"] != given["method"] and RIPOSTE in (stored["method"], given["method"]):
            raise InputError(
                f"{self.path} holds a run of the method {stored['method']}, not {given['method']}. "
                "Leave out the method to resume it, or use another folder."
            )
        raised = {
            name: stored[name]
            for name in _BUDGETS
            if None not in (stored.get(name), given.get(name)) and given[name] > stored[name]
        }
        if changes := list(self._changes({**description, "settings": given | raised})):
            raise InputError(
                f"{self.path} holds a run with other settings: {'; '.join(changes)}. "
                "Repeat its settings to resume it, or use another folder."
            )

    def _changes(self, description: Mapping[str, Any]) -> Iterator[str]:
        # Through the model, so that a setting added since the run began counts as its default.
        stored = self.description() | {"settings": self.settings().model_dump(mode="json")}
        return differences(stored, json.loads(json.dumps(description)))


def _check_backlog(backlog: Mapping[str, Any], spec: Spec | None) -> None:
    if spec is None:
        raise ValueError("this method keeps no episodes")
    try:
        check_batch(Batch(**backlog), spec)
    except InputError as error:
        raise ValueError(error) from None


def _is_complete(update: _Update, names: Sequence[str], statistics: Sequence[str]) -> bool:
    parts = [update, *update.phases.values()]
    figures = [means for part in parts for means in (part.mean, *part.tasks.values())]
    weighted = "task_weights" in update.model_fields_set
    return (
        all(1 <= (means.get("episodes") or 0) <= update.episodes for means in figures)
        and all(means.get(name) is not None for means in figures for name in statistics)
        and all(bool(part.tasks) == bool(names) and part.tasks.keys() <= set(names) for part in parts)
        and (not weighted or update.task_weights.keys() == set(names))
    )


def _write_json(path: Path, content: object) -> None:
    write_atomically(path, json.dumps(content, indent=2) + "\n")


def _checksum(arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _write_arrays(path: Path, arrays: Mapping[str, np.ndarray], **header: Any) -> None:
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header["format"] = FORMAT
    header["checksum"] = _checksum(contiguous, header)
    # One entry, since safetensors writes several in no fixed order.
    write_atomically(path, safetensors.numpy.save(contiguous, {"counterplay": json.dumps(header)}))


def _read_arrays(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    with reading(path, _RESTORE):
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["counterplay"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        check_format(header["format"], FORMAT, path)
        if header.pop("checksum") != _checksum(arrays, header):
            raise ValueError("its checksum does not match")
    return arrays, header
