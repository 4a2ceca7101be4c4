"""A run folder: its settings, versions, metrics, checkpoint and kept policies. Reading it needs no JAX."""

import hashlib
import importlib.metadata
import json
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np
import safetensors.numpy

from counterplay.core.errors import InputError
from counterplay.core.files import is_draft, write_atomically
from counterplay.core.paths import user_path
from counterplay.learn.settings import LearnSettings, parse_settings
from counterplay.learn.state import State
from counterplay.learn.tasks import Parameters, Spec

FORMAT = 1
_KIND = "counterplay run"
_LOCK = ".lock"
_PACKAGES = ("counterplay", "jax", "jaxlib", "numba", "numpy", "optax")
_RESTORE = "Restore it from a copy, or train again into a new folder."


class Checkpoint(NamedTuple):
    state: State
    metrics_size: int  # Bytes of metrics.jsonl that belong to `state`; any more were written after it.


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = user_path(path)
        self.settings_path = self.path / "settings.json"
        self.metrics_path = self.path / "metrics.jsonl"
        self.checkpoint_path = self.path / "checkpoint.safetensors"

    def description(self) -> dict[str, Any]:
        """What defines the run: `settings`, `spec`, `task_names`, `task_settings` and `keep_policies`."""
        if not self.settings_path.is_file():
            raise InputError(f"{self.path} is not a run folder: it has no settings.json.")
        try:
            stored = json.loads(self.settings_path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.settings_path} is damaged ({error}). {_RESTORE}") from None
        if not isinstance(stored, dict) or stored.get("kind") != _KIND:
            raise InputError(f"{self.path} is not a run folder: its settings.json is another program's.")
        _check_format(stored.get("format"), self.settings_path)
        parts: dict[str, Any] = {
            "settings": dict,
            "spec": dict,
            "task_names": list,
            "task_settings": dict,
            "keep_policies": int | list,
        }
        for name, kind in parts.items():
            if not isinstance(stored.get(name), kind):
                raise InputError(f"{self.settings_path} is damaged: it lacks {name}. {_RESTORE}")
        return {name: stored[name] for name in parts}

    def settings(self) -> LearnSettings:
        return parse_settings(LearnSettings, self.description()["settings"])

    def spec(self) -> Spec:
        try:
            return Spec(**self.description()["spec"])
        except TypeError as error:
            raise InputError(f"{self.settings_path} is damaged ({error}). {_RESTORE}") from None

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
        groups: dict[str, Any] = {"parameters": {}, "optimiser": {}, "memory": {}}
        for key, array in arrays.items():
            group, name = key.split("/", 1)
            groups[group][name] = array
        return Checkpoint(State(**groups, **header["counters"]), header["metrics_size"])

    def parameters(self, episodes: int | None = None) -> Parameters:
        """The latest policy, or the one kept after `episodes` episodes."""
        if episodes is None:
            return self.checkpoint().state.parameters
        if episodes not in self.kept_policies():
            raise InputError(
                f"{self.path} kept policies after {self.kept_policies()} episodes, not {episodes}."
            )
        return _read_arrays(self._policy_path(episodes))[0]

    def kept_policies(self) -> list[int]:
        """How many episodes had been played when each was kept."""
        stems = (path.stem for path in self.path.glob("policies/*.safetensors"))
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    def metrics(self) -> list[dict[str, Any]]:
        """One record for each update up to the checkpoint."""
        size = self.checkpoint().metrics_size
        self._check_metrics(size)
        try:
            return [json.loads(line) for line in self.metrics_path.read_bytes()[:size].splitlines()]
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.metrics_path} is damaged ({error}). {_RESTORE}") from None

    @contextmanager
    def claimed(self, description: Mapping[str, Any]) -> Iterator[None]:
        """Holds the folder for writing, once it proves to be empty or the run that `description` defines."""
        self._check_is_for(description)  # Before the lock too, to leave nothing in a foreign folder.
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"Another command is training in {self.path}. Wait, or use another folder."
            ) from None
        with lock:
            self._check_is_for(description)
            for draft in [*self.path.glob(".*.tmp"), *self.path.glob("policies/.*.tmp")]:
                if is_draft(draft):
                    draft.unlink()
            if not self.settings_path.exists():
                _write_json(self.settings_path, {"kind": _KIND, "format": FORMAT, **description})
            yield

    def record_versions(self, episodes: int) -> None:
        """Notes the software that trains from `episodes` on, unless it is the same as before."""
        path = self.path / "versions.json"
        versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
        versions |= {"python": platform.python_version(), "machine": platform.machine()}
        try:
            history = json.loads(path.read_bytes()) if path.exists() else []
            if history and history[-1]["versions"] == versions:
                return
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{path} is damaged. Delete it to go on.") from None
        _write_json(path, [*history, {"from_episode": episodes, "versions": versions}])

    def rewind_metrics(self, size: int) -> None:
        self._check_metrics(size)
        with self.metrics_path.open("ab") as file:
            file.truncate(size)

    def append_metrics(self, metrics: Mapping[str, Any]) -> int:
        """Returns the file's new size."""
        with self.metrics_path.open("ab") as file:
            file.write(json.dumps(metrics, allow_nan=False).encode() + b"\n")
            return file.tell()

    def save(self, checkpoint: Checkpoint) -> None:
        with self.metrics_path.open("ab") as file:
            os.fsync(file.fileno())  # The checkpoint must never count metrics that a power cut could lose.
        state = checkpoint.state
        arrays = {f"{group}/{name}": part[name] for group, part in state.groups().items() for name in part}
        counters = {"updates": state.updates, "episodes": state.episodes, "samples": state.samples}
        _write_arrays(self.checkpoint_path, arrays, counters=counters, metrics_size=checkpoint.metrics_size)

    def keep_policy(self, state: State) -> None:
        path = self._policy_path(state.episodes)
        path.parent.mkdir(exist_ok=True)
        _write_arrays(path, state.parameters)

    def _policy_path(self, episodes: int) -> Path:
        return self.path / "policies" / f"{episodes:09}.safetensors"

    def _check_metrics(self, size: int) -> None:
        if size and (not self.metrics_path.exists() or self.metrics_path.stat().st_size < size):
            raise InputError(f"{self.metrics_path} is missing or ends before the checkpoint. {_RESTORE}")

    def _check_is_for(self, description: Mapping[str, Any]) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. A run needs a new or empty folder.")
        entries = [entry for entry in self.path.glob("*") if entry.name != _LOCK and not is_draft(entry)]
        if not entries:
            return
        if not self.settings_path.exists():
            raise InputError(f"{self.path} holds files that are not a run's. Use a new or empty folder.")
        # Through the model, so that a setting added since the run began counts as its default.
        stored = self.description() | {"settings": self.settings().model_dump(mode="json")}
        if changes := list(differences(stored, json.loads(json.dumps(description)))):
            raise InputError(
                f"{self.path} holds a run with other settings: {'; '.join(changes)}. "
                "Repeat its settings to resume it, or use another folder."
            )


def differences(stored: Any, given: Any, name: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(given, dict):
        for key in stored | given:
            yield from differences(stored.get(key), given.get(key), key)
    elif stored != given:
        yield f"{name} is {json.dumps(stored)} there and {json.dumps(given)} here"


def _check_format(found: object, path: Path) -> None:
    if found != FORMAT:
        raise InputError(
            f"{path} has format {found}, and this counterplay reads {FORMAT}. Upgrade counterplay."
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
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["counterplay"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        found, checksum = header["format"], header.pop("checksum")
    except (safetensors.SafetensorError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error}). {_RESTORE}") from None
    _check_format(found, path)
    if checksum != _checksum(arrays, header):
        raise InputError(f"{path} is damaged (its checksum does not match). {_RESTORE}")
    return arrays, header
