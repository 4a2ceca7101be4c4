"""A study's figures as one JSON object. The report is drawn from it alone."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np

from counterplay.core.intervals import mean_interval, ratio_interval
from counterplay.study import tactics
from counterplay.study.comparison import compare, judge_aims, judge_claims
from counterplay.study.definition import Study, trained_on
from counterplay.study.examination import means_of_adapting
from counterplay.study.gaps import close_gaps
from counterplay.study.measures import Measures
from counterplay.study.results import Standing, Tactic
from counterplay.study.schedule import PERIOD_ROUNDS, converged_checkpoints, converged_periods
from counterplay.study.statistics import cut_to, interquartile_mean, rounds_to_reach

FORMAT = 1
_TARGET_SHARES = (0.9, 0.95, 0.99)
_PERIOD_POINTS = 500
# The values that each kind of figure can take.
Bounds = tuple[float, float]
_SCORE, _SHARE, _GAIN = (0.0, np.inf), (0.0, 1.0), (-np.inf, np.inf)


def summarise(
    study: Study, entries: Sequence[Measures], failures: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """`entries` are those with a finished job."""
    game, periods = study.entries[0].settings, study.rounds // PERIOD_ROUNDS
    finals = {one: one.final_score for one in entries}
    targets = study.targets or _usual_targets(study, finals)
    trained = [set(trained_on(study, entry)) for entry in study.entries]
    results = [result for one in entries for result in one.results.values()]
    return {
        "kind": "counterplay study summary",
        "format": FORMAT,
        "title": study.title,
        "rounds": study.rounds,
        "seeds": list(study.seeds),
        "game": game.model_dump(include={"rules", "field", "team_size"}),
        "tasks": study.tasks,
        "jobs": {"finished": len(results), "total": sum(len(entry.seeds) for entry in study.entries)},
        "failures": list(failures),
        "checkpoints": list(study.checkpoints),
        "converged_checkpoints": converged_checkpoints(study.checkpoints),
        "periods": {"rounds": PERIOD_ROUNDS, "count": periods, "converged": converged_periods(periods)},
        "evaluation": study.evaluation.model_dump(mode="json")
        | {
            "opponents": list(study.opponents),
            "unseen": list(study.unseen),
            "all_trained_on": all(teams.issuperset(study.opponents) for teams in trained),
        },
        "entries": [_entry(one) | _speed_of_learning(one, targets, finals) for one in entries],
        "tests": compare(entries),
        "claims": [] if study.tasks else judge_claims(entries),
        "aims": [] if study.tasks else judge_aims(entries),
        "few_rounds": close_gaps(study, entries),
        "tactics_measure": tactics.MEASURE,
        "versions": list({str(result.versions): result.versions for result in results}.values()),
    }


def _usual_targets(study: Study, finals: Mapping[Measures, float]) -> list[float]:
    best = max(finals.values(), default=0)
    if not study.tasks:
        return [round(share * best) for share in _TARGET_SHARES]
    # A return has no natural zero, so these are shares of the way from the untrained policy's.
    start = min((one.curves()[:, 0].mean() for one in finals), default=0)
    return [float(f"{start + share * (best - start):.4g}") for share in _TARGET_SHARES]


def _entry(one: Measures) -> dict[str, Any]:
    study, settings, results = one.study, one.entry.settings, one.results.values()
    columns: dict[str, Any] = one.by_seed
    shares = np.transpose([one.shares([checkpoint], study.opponents) for checkpoint in study.checkpoints])
    usual = type(settings).model_validate({}).model_dump(mode="json") | {
        "method": settings.method,
        "episodes": study.rounds,
    }
    scores = _GAIN if study.tasks else _SCORE
    by_opponent = one.scores(one.converged, study.opponents).mean(axis=1)
    credited = set(one.credited[study.rounds].values())
    return {
        "name": one.entry.name,
        "method": settings.method,
        "ranked": one.entry.ranked,
        "seeds": one.seeds,
        "settings": {
            key: value for key, value in settings.model_dump(mode="json").items() if value != usual[key]
        },
        "adapts_by": means_of_adapting(settings),
        "credited": credited.pop() if len(credited) == 1 else "either",
        **{
            name: None
            if values is None
            else _estimate(values, _SHARE if name.endswith(("share", "rate")) else scores)
            for name, values in columns.items()
        },
        "interquartile_mean": interquartile_mean(by_opponent)._asdict(),
        "adaptation_gain": _estimate(columns["adapted_score"] - columns["unadapted_score"], _GAIN),
        "seed_deviation": float(columns["score"].std(ddof=1)) if len(one.seeds) > 1 else None,
        "opponents": {name: _estimate(values, scores) for name, values in one.by_opponent.items()},
        "curves": {
            "score": _curve(study.checkpoints, one.curves(), scores),
            "score_share": None if study.tasks else _curve(study.checkpoints, shares, _SHARE),
            "adaptation_gain": _curve(
                study.checkpoints, one.curves("adapted") - one.curves("unadapted"), _GAIN
            ),
            "training": _training_curve(one.periods, scores),
        },
        "task_weights": _task_weights([result.task_weights for result in results]),
        "tactics": {policy: _tactics(one, policy) for policy in ("trained", "untrained") if not study.tasks},
        "seconds": {
            part: sum(result.seconds[part] for result in results) for part in ("training", "evaluation")
        },
    }


def _speed_of_learning(
    one: Measures, targets: Sequence[float], finals: Mapping[Measures, float]
) -> dict[str, Any]:
    curves = one.curves()

    def reach(target: float) -> dict[str, Any]:
        return {"target": target, **rounds_to_reach(target, one.study.checkpoints, curves)._asdict()}

    others = [other for other in finals if other is not one]
    rivals = [other for other in others if other.entry.settings.method != one.entry.settings.method] or others
    best = max(rivals, key=finals.__getitem__, default=None)
    return {
        "rounds_to_reach": [reach(target) for target in targets],
        "rounds_to_best_other": best and {"entry": best.entry.name, **reach(finals[best])},
    }


def _estimate(values: np.ndarray, bounds: Bounds = _SCORE) -> dict[str, Any]:
    return cut_to(mean_interval(values), *bounds)._asdict()


def _curve(rounds: Sequence[int], values: np.ndarray, bounds: Bounds = _SCORE) -> dict[str, list[Any]]:
    """`values` is [seeds, points]."""
    estimates = [_estimate(column, bounds) for column in values.T]
    return {
        "rounds": list(rounds),
        **{key: [one[key] for one in estimates] for key in ("mean", "low", "high")},
    }


def _training_curve(periods: np.ndarray, bounds: Bounds) -> dict[str, list[Any]]:
    """A longer study than the paper's has neighbouring periods averaged."""
    seeds, count = periods.shape
    group = -(-count // _PERIOD_POINTS) or 1
    points = count // group
    rounds = [(point + 1) * group * PERIOD_ROUNDS for point in range(points)]
    return _curve(rounds, periods[:, : points * group].reshape(seeds, points, group).mean(axis=2), bounds)


def _task_weights(by_seed: Sequence[Mapping[int, Mapping[str, float]]]) -> dict[str, Any]:
    rounds = [point for point in by_seed[0] if all(point in weights for weights in by_seed)]
    return {
        name: _curve(
            rounds, np.array([[weights[point][name] for point in rounds] for weights in by_seed]), _SHARE
        )
        for name in (by_seed[0][rounds[0]] if rounds else ())
    }


def _tactics(one: Measures, policy: Any) -> dict[str, Any]:
    def frequency(tactic: Tactic, standing: Standing) -> dict[str, Any]:
        counts = np.array(
            [result.tactics[policy][tactic][standing] for result in one.results.values() if result.tactics]
        )
        shown, possible = counts[counts[:, 1] > 0].T
        share = cut_to(ratio_interval(shown, possible), *_SHARE)._asdict()
        return {"samples": int(possible.sum()), "share": share if len(possible) else None}

    return {
        tactic: {standing: frequency(tactic, standing) for standing in get_args(Standing)}
        for tactic in get_args(Tactic)
    }
