"""A study folder: what defines its jobs, and the result of each finished one."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from counterplay.core.errors import InputError
from counterplay.core.files import is_draft, write_atomically
from counterplay.core.paths import user_path
from counterplay.learn.settings import parse_settings
from counterplay.study.definition import Study
from counterplay.study.opponents import digests
from counterplay.study.results import JobResult
from counterplay.training.folder import differences
from counterplay.training.settings import TrainSettings

FORMAT = 1
_LOCK = ".lock"


class StudyFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = user_path(path).absolute()
        self._definition_path = self.path / "study.json"

    def run_path(self, entry: str, seed: int) -> Path:
        return self.path / "runs" / _folder_name(entry) / f"seed-{seed}"

    def result(self, entry: str, seed: int) -> JobResult | None:
        path = self._result_path(entry, seed)
        if not path.exists():
            return None
        return JobResult.model_validate(_read(path, "counterplay job", "Delete it to run that job again."))

    def save(self, entry: str, seed: int, result: JobResult) -> None:
        path = self._result_path(entry, seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        _write(path, "counterplay job", result.model_dump(mode="json"), indent=None)

    @contextmanager
    def claimed(self, study: Study) -> Iterator[None]:
        """Holds the folder, once it proves to be empty or to hold `study`, perhaps with fewer entries."""
        definition = _definition(study)
        self._check_is_for(definition)  # Before the lock too, to leave nothing in a foreign folder.
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"Another command is running the study in {self.path}. Wait for it.") from None
        with lock:
            self._check_is_for(definition)
            _write(self._definition_path, "counterplay study", definition, indent=2)
            yield

    def _result_path(self, entry: str, seed: int) -> Path:
        return self._results_of(entry) / f"seed-{seed}.json"

    def _results_of(self, entry: str) -> Path:
        return self.path / "jobs" / _folder_name(entry)

    def _check_is_for(self, given: dict[str, Any]) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. A study needs a new or empty folder.")
        if not self._definition_path.exists():
            if any(entry.name != _LOCK and not is_draft(entry) for entry in self.path.glob("*")):
                raise InputError(
                    f"{self.path} holds files that are not a study's. Use a new or empty folder."
                )
            return
        stored = _read(self._definition_path, "counterplay study", "Restore it, or use another folder.")
        if changes := list(self._changes(stored, given)):
            raise InputError(
                f"{self.path} holds a different study: {'; '.join(changes[:6])}. "
                "A study may gain seeds and entries; for any other change, use another folder."
            )

    def _changes(self, stored: dict[str, Any], given: dict[str, Any]) -> Iterator[str]:
        yield from differences(stored["shared"], given["shared"])
        for name in stored["files"].keys() & given["files"].keys():
            if stored["files"][name] != given["files"][name]:
                yield f"the opponent {name} has changed"
        for name, settings in stored["entries"].items():
            if name in given["entries"]:
                # Through the model, so that a setting added since the study began counts as its default.
                before = _own_settings(parse_settings(TrainSettings, settings))
                yield from (f"{name}'s {change}" for change in differences(before, given["entries"][name]))
            elif any(self._results_of(name).glob("*.json")):
                yield f"the entry {name} has finished jobs there and is missing here"


def _definition(study: Study) -> dict[str, Any]:
    """All that decides a job's result, apart from its seed."""
    shared = {
        "rounds": study.rounds,
        "first_seed": study.seeds[0],
        "checkpoints": list(study.checkpoints),
        **study.evaluation.model_dump(),
        "opponents": list(study.opponents),
        "unseen": list(study.unseen),
    }
    entries = {entry.name: _own_settings(entry.settings) for entry in study.entries}
    return {"shared": shared, "files": digests(study.files), "entries": entries}


def _own_settings(settings: TrainSettings) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude={"seed", "episodes"})


def _folder_name(entry: str) -> str:
    """Safe on any file system, and different for names that differ only in case or punctuation."""
    return "-".join([*re.findall("[a-z0-9]+", entry.lower()), _checksum(entry)[:6]])


def _checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _write(path: Path, kind: str, content: object, indent: int | None) -> None:
    stored = {"kind": kind, "format": FORMAT, "checksum": _checksum(content), "content": content}
    write_atomically(path, json.dumps(stored, indent=indent) + "\n")


def _read(path: Path, kind: str, remedy: str) -> Any:
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error}). {remedy}") from None
    if not isinstance(stored, dict) or stored.get("kind") != kind:
        raise InputError(f"{path} is another program's file. Use a new or empty folder.")
    if (found := stored.get("format")) != FORMAT:
        raise InputError(
            f"{path} has format {found}, and this counterplay reads {FORMAT}. Upgrade counterplay."
        )
    if stored.get("checksum") != _checksum(stored.get("content")):
        raise InputError(f"{path} is damaged (its checksum does not match). {remedy}")
    return stored["content"]
