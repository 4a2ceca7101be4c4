"""Tunes each entry of a study with an equal budget, on its own task and on seeds that it does not use.

    python benchmarks/tuning.py paper-raw --out studies/tuning

Every entry tries the same draws of the settings that the methods share, each with a draw of its own,
for a fifth of the study's rounds. Its best few then run in full on another seed. The same command resumes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tyro

from counterplay import load_study, run_study
from counterplay.study.definition import Study
from counterplay.study.entries import Entry

FIRST_SEED = 9000
SHARED: dict[str, Sequence[Any]] = {
    "episodes_per_update": (20, 50, 100),
    "discount": (0.95, 0.97, 0.99),
    "gae_lambda": (0.8, 0.9, 0.95),
    "entropy_weight": (0.0, 0.003, 0.01),
    "learning_rate": (0.001, 0.002, 0.004, 0.008),
    "epochs": (2, 3),
}
META: dict[str, Sequence[Any]] = {"inner_kl_limit": (0.001, 0.005, 0.02), "adapt_share": (0.25, 0.5)}
OWN: dict[str, dict[str, Sequence[Any]]] = {
    "ppo": {"minibatch_size": (512, 1024, 2048)},
    "maml": META,
    "e-maml": META | {"exploration_weight": (0.01, 0.1)},
    "mwl-maml": META | {"weighting": ("task", "trajectory"), "held_out_share": (0.1, 0.2)},
}


def draws(method: str, count: int) -> list[dict[str, Any]]:
    """A Latin hypercube: each value of a setting is tried about equally often."""
    random, columns = np.random.default_rng(0), {}
    for name, values in (SHARED | OWN[method]).items():
        key = f"outer_{name}" if method != "ppo" and name in ("learning_rate", "epochs") else name
        columns[key] = [values[place % len(values)] for place in random.permutation(count)]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def scores_of(
    study: Study,
    tried: Mapping[str, Mapping[int, dict[str, Any]]],
    rounds: int,
    seed: int,
    out: Path,
    workers: int | None,
) -> dict[str, float]:
    """By `ENTRY DRAW`. A draw whose training diverges has none."""
    seeds = range(seed, seed + 1)
    entries = tuple(
        Entry(
            f"{entry.name} {number}",
            entry.settings.model_copy(update=draw | {"episodes": rounds}),
            seeds,
            False,
        )
        for entry in study.entries
        for number, draw in tried[entry.name].items()
    )
    plan = study.evaluation.model_copy(update={"battles": 5, "tactics_rounds": 0})
    trial = replace(
        study,
        rounds=rounds,
        seeds=seeds,
        checkpoints=(0, rounds),
        entries=entries,
        evaluation=plan,
        unseen=(),
    )
    return {
        one["name"]: one["score"]["mean"] for one in run_study(trial, out, workers=workers).summary["entries"]
    }


def main(
    study: str, /, out: Path, settings: int = 12, finalists: int = 2, workers: int | None = None
) -> None:
    loaded = load_study(study)
    tried = {entry.name: dict(enumerate(draws(entry.settings.method, settings))) for entry in loaded.entries}
    for stage, (rounds, kept) in enumerate([(loaded.rounds // 5, finalists), (loaded.rounds, 1)]):
        scores = scores_of(loaded, tried, rounds, FIRST_SEED + stage, out / f"stage-{stage + 1}", workers)
        for name, own in tried.items():
            reached = {number: scores.get(f"{name} {number}", -np.inf) for number in own}
            order = sorted(own, key=reached.__getitem__, reverse=True)
            for number in order:
                print(
                    f"{name} {number}: {reached[number]:.1f} after {rounds:,} with {own[number]}", flush=True
                )
            tried[name] = {number: own[number] for number in order[:kept]}


if __name__ == "__main__":
    tyro.cli(main)
