"""How much of the specialists' lead over the best generalist each entry makes up by adapting."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from counterplay.core.intervals import mean_interval, ratio_interval
from counterplay.study.definition import Study
from counterplay.study.examination import means_of_adapting
from counterplay.study.measures import Measures, common_seeds, share_of
from counterplay.study.statistics import cut_to
from counterplay.training.settings import TrainSettings


def close_gaps(study: Study, entries: Sequence[Measures]) -> dict[str, Any] | None:
    """None unless the study asks for it, and its specialists and a generalist have finished a common seed."""
    few, seeds = study.evaluation.few_rounds, common_seeds(entries)
    teachers = [one for one in entries if few and one.entry.name == few.specialists]
    generalists = [
        one
        for one in entries
        if isinstance(one.entry.settings, TrainSettings) and not one.entry.settings.pilot.remembers
    ]
    if not (few and seeds and teachers and generalists):
        return None

    def shares(one: Measures, mode: str, part: str = "few_rounds") -> np.ndarray:
        """[stages, seeds], with every unseen opponent counting alike."""
        scores = [
            getattr(getattr(one.results[seed], part)[rounds][name], mode)
            for rounds in few.after
            for seed in seeds
            for name in study.unseen
        ]
        ours, theirs = np.transpose([(score.points, score.opponent_points) for score in scores])
        return share_of(ours, theirs).reshape(len(few.after), len(seeds), -1).mean(axis=2)

    # Choosing on the reported battles can only narrow the gap, and lower every entry's part of it.
    best = max(generalists, key=lambda one: shares(one, "unadapted").mean())
    floor, ceiling = shares(best, "unadapted"), shares(teachers[0], "unadapted", "specialists")

    def entry(one: Measures) -> dict[str, Any]:
        adapted, unadapted = shares(one, "adapted"), shares(one, "unadapted")
        return {
            "name": one.entry.name,
            "adapts_by": means_of_adapting(one.entry.settings),
            "share": _by_stage(adapted),
            "gain": _by_stage(adapted - unadapted, -1),
            "closed": [
                ratio_interval(lead, gap)._asdict() if gap.sum() > 0 else None
                for lead, gap in zip(adapted - floor, ceiling - floor, strict=True)
            ],
        }

    return {
        "after": list(few.after),
        "seeds": seeds,
        "generalist": {"name": best.entry.name, "share": _by_stage(floor)},
        "specialists": {"share": _by_stage(ceiling)},
        "gap": _by_stage(ceiling - floor, -1),
        "entries": list(map(entry, entries)),
    }


def _by_stage(values: np.ndarray, lowest: float = 0) -> list[dict[str, Any]]:
    return [cut_to(mean_interval(stage), lowest, 1)._asdict() for stage in values]
