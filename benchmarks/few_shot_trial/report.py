"""Tables of the test scores. Every robot counts once, and the robots of one author are one sample."""

from collections.abc import Sequence

import numpy as np

from counterplay.core.intervals import Estimate, ratio_interval
from few_shot_trial.episodes import author_of

_MEASURES = (("Log-loss, in thousandths of a nat", 1000), ("Hit rate %", 100))
_PAIRS = (
    ("Fine-tuning", "No adapting"),
    ("MAML", "Fine-tuning"),
    ("MWL-MAML", "MAML"),
    ("Attention", "No adapting"),
    ("Attention", "Fine-tuning"),
    ("Attention", "MAML"),
    ("Attention and Riposte's step", "Attention"),
    ("Attention and Riposte's step", "Fine-tuning"),
    ("Attention and Riposte's step", "MAML"),
    ("Those and fine-tuning", "Attention and Riposte's step"),
)


def over_robots(values: np.ndarray, robots: Sequence[str]) -> Estimate:
    """`values` and `robots` have an entry for each duel."""
    names, robot_of = np.unique(robots, return_inverse=True)
    _, authors = np.unique([author_of(name) for name in names], return_inverse=True)
    means = np.bincount(robot_of, values) / np.bincount(robot_of)
    return ratio_interval(np.bincount(authors, means), np.bincount(authors))


def tables(scores: dict[str, np.ndarray], robots: Sequence[str], shots: Sequence[int]) -> str:
    """Each method's scores are [shots, duels, Score]."""
    rows = [(name, values, "") for name, values in scores.items()]
    rows += [(f"{one} − {other}", scores[one] - scores[other], "+") for one, other in _PAIRS]
    lines = []
    for measure, (title, scale) in enumerate(_MEASURES):
        lines += ["", f"| {title} | {' | '.join(f'{count:,} waves' for count in shots)} |"]
        lines.append("|---|" + "--:|" * len(shots))
        for name, values, sign in rows:
            estimates = (over_robots(scale * column[:, measure], robots) for column in values)
            cells = (f"{mean:{sign}.1f} ±{high - mean:.1f}" for mean, _, high in estimates)
            lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines)
