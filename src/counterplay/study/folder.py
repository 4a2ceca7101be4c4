"""A study folder: what defines its jobs, and the result of each finished one."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from counterplay.core.errors import InputError
from counterplay.core.files import write_atomically
from counterplay.core.paths import user_path
from counterplay.learn.settings import LearnSettings, Model, parse_settings
from counterplay.study.definition import Study, trained_on
from counterplay.study.entries import Entry
from counterplay.study.opponents import digests
from counterplay.study.results import JobResult
from counterplay.study.schedule import PERIOD_ROUNDS, converged_checkpoints
from counterplay.training.settings import TrainSettings
from counterplay.training.stored import Stored, check_format, differences, holding, reading

FORMAT = 1
_RUN_AGAIN = "Delete it to run that job again."


class _Definition(Stored):
    shared: dict[str, Any]
    files: dict[str, str]
    entries: dict[str, dict[str, Any]]


class StudyFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = user_path(path).absolute()
        self._definition_path = self.path / "study.json"

    def run_path(self, entry: str, seed: int) -> Path:
        return self.path / "runs" / _folder_name(entry) / f"seed-{seed}"

    def result(self, entry: str, seed: int) -> JobResult | None:
        path = self._result_path(entry, seed)
        return _read(path, "counterplay job", JobResult, _RUN_AGAIN) if path.exists() else None

    def results(self, study: Study, entry: Entry) -> dict[int, JobResult]:
        """The entry's finished jobs, by seed."""
        results = {seed: result for seed in entry.seeds if (result := self.result(entry.name, seed))}
        for seed, result in results.items():
            if not _fits(result, study, entry):
                path = self._result_path(entry.name, seed)
                raise InputError(f"{path} is not a result of this study. {_RUN_AGAIN}")
        return results

    def save(self, entry: str, seed: int, result: JobResult) -> None:
        path = self._result_path(entry, seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        _write(path, "counterplay job", result.model_dump(mode="json"), indent=None)

    @contextmanager
    def claimed(self, study: Study) -> Iterator[None]:
        """Holds the folder, once it proves to be empty or to hold `study`, perhaps with fewer entries."""
        definition = _definition(study)
        with holding(self.path, "study", self._definition_path, lambda: self._check_is_for(definition)):
            _write(self._definition_path, "counterplay study", definition, indent=2)
            yield

    def _result_path(self, entry: str, seed: int) -> Path:
        return self._results_of(entry) / f"seed-{seed}.json"

    def _results_of(self, entry: str) -> Path:
        return self.path / "jobs" / _folder_name(entry)

    def _check_is_for(self, given: dict[str, Any]) -> None:
        remedy = "Restore it, or use another folder."
        stored = _read(self._definition_path, "counterplay study", _Definition, remedy)
        if changes := list(self._changes(stored, given)):
            raise InputError(
                f"{self.path} holds a different study: {'; '.join(changes[:6])}. "
                "A study may gain seeds and entries; for any other change, use another folder."
            )

    def _changes(self, stored: _Definition, given: dict[str, Any]) -> Iterator[str]:
        yield from differences(stored.shared, given["shared"])
        for name in stored.files.keys() & given["files"].keys():
            if stored.files[name] != given["files"][name]:
                yield f"{name} has changed"
        model = LearnSettings if stored.shared.get("tasks") else TrainSettings
        for name, settings in stored.entries.items():
            if name in given["entries"]:
                # Through the model, so that a setting added since the study began counts as its default.
                before = _own_settings(parse_settings(model, settings))
                yield from (f"{name}'s {change}" for change in differences(before, given["entries"][name]))
            elif any(self._results_of(name).glob("*.json")):
                yield f"the entry {name} has finished jobs there and is missing here"


def _definition(study: Study) -> dict[str, Any]:
    """All that decides a job's result, apart from its seed."""
    shared = {
        "rounds": study.rounds,
        "first_seed": study.seeds[0],
        "checkpoints": list(study.checkpoints),
        **study.evaluation.model_dump(mode="json"),
        "opponents": list(study.opponents),
        "unseen": list(study.unseen),
        "tasks": study.tasks,
    }
    entries = {entry.name: _own_settings(entry.settings) for entry in study.entries}
    return {"shared": shared, "files": digests(study.files), "entries": entries}


def _fits(result: JobResult, study: Study, entry: Entry) -> bool:
    late = converged_checkpoints(study.checkpoints)
    played = {point: {*study.opponents, *study.unseen * (point in late)} for point in study.checkpoints}
    tasks, few = set(trained_on(study, entry)), study.evaluation.few_rounds
    stages = {rounds: set(study.unseen) for rounds in (few.after if few else ())}

    def opponents_in(scores: Mapping[int, Mapping[str, object]]) -> dict[int, set[str]]:
        return {rounds: set(by_opponent) for rounds, by_opponent in scores.items()}

    return (
        result.checkpoints.keys() == played.keys()
        and all(result.checkpoints[point].keys() >= names for point, names in played.items())
        and opponents_in(result.few_rounds) == stages
        and opponents_in(result.specialists) == (stages if few and few.specialists == entry.name else {})
        and (result.tactics is None) == bool(study.tasks)
        and len(result.periods) == study.rounds // PERIOD_ROUNDS
        and all(weights.keys() == tasks for weights in result.task_weights.values())
    )


def _own_settings(settings: LearnSettings) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude={"seed", "episodes"})


def _folder_name(entry: str) -> str:
    """Safe on any file system, and different for names that differ only in case or punctuation."""
    return "-".join([*re.findall("[a-z0-9]+", entry.lower()[:200]), _checksum(entry)[:6]])


def _checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _write(path: Path, kind: str, content: object, indent: int | None) -> None:
    stored = {"kind": kind, "format": FORMAT, "checksum": _checksum(content), "content": content}
    write_atomically(path, json.dumps(stored, indent=indent) + "\n")


def _read(path: Path, kind: str, model: type[Model], remedy: str) -> Model:
    with reading(path, remedy):
        stored = json.loads(path.read_bytes())
        if not isinstance(stored, dict) or stored.get("kind") != kind:
            raise InputError(f"{path} is another program's file. Use a new or empty folder.")
        check_format(stored.get("format"), FORMAT, path)
        if stored.get("checksum") != _checksum(stored.get("content")):
            raise ValueError("its checksum does not match")
        return model.model_validate(stored["content"])
