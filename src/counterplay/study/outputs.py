"""The files that a study ends with: summary.json, two CSV tables, two figures and the report."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from counterplay.core.files import write_atomically
from counterplay.reports.study_report import write_study_report
from counterplay.study.definition import Study
from counterplay.study.folder import StudyFolder
from counterplay.study.measures import MODES, Measures
from counterplay.study.summary import summarise


def write_outputs(study: Study, folder: StudyFolder, failures: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Returns the summary."""
    entries = []
    for entry in study.entries:
        if results := folder.results(study, entry):
            entries.append(Measures(study, entry, results))
    summary = summarise(study, entries, failures)
    write_atomically(folder.path / "summary.json", json.dumps(summary, allow_nan=False) + "\n")
    _write_table(folder.path / "results.csv", (row for one in entries for row in _job_rows(one)))
    _write_table(folder.path / "checkpoints.csv", (row for one in entries for row in _checkpoint_rows(one)))
    write_study_report(summary, folder.path)
    return summary


def _job_rows(one: Measures) -> Iterator[dict[str, Any]]:
    for place, seed in enumerate(one.seeds):
        figures = {name: None if values is None else values[place] for name, values in one.by_seed.items()}
        method, rounds = one.entry.settings.method, one.study.rounds
        yield {"entry": one.entry.name, "method": method, "seed": seed, "rounds": rounds, **figures}


def _checkpoint_rows(one: Measures) -> Iterator[dict[str, Any]]:
    for seed, result in one.results.items():
        for rounds, opponents in result.checkpoints.items():
            for name, scores in opponents.items():
                place = {"entry": one.entry.name, "seed": seed, "rounds": rounds, "opponent": name}
                figures = {f"{mode}_{key}": value for mode in MODES for key, value in getattr(scores, mode)}
                if one.study.tasks:
                    figures = {f"{mode}_return": getattr(scores, mode).paper_score for mode in MODES}
                standing = {"unseen": name in one.study.unseen, "credited": one.credited[rounds][seed]}
                yield place | standing | figures


def _write_table(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(row)
        writer.writerow(map(_cell, row.values()))
    write_atomically(path, text.getvalue())


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return round(float(value), 6) if isinstance(value, float) else value
