"""How well an unseen robot's movement is foretold from the first 0, 10, 100 and 1,000 waves aimed at it.

    python benchmarks/few_shot.py LOGS

Robots are split by author into folds. Every method is trained on some, tuned on others and tested on the
rest, on the 200 real waves that begin next, without learning from those. Each number of waves so has its own
queries: compare within a column. ± is a 95% interval over authors. The hit rate is that of aiming at the
likeliest bin; the robot in a log reacts only to the shots that were really fired.
"""

import sys

import numpy as np
import tyro
from few_shot_trial.episodes import Split, author_of, duels_of, spare_waves, split_by_author
from few_shot_trial.methods import METHODS, examine_all, train_models
from few_shot_trial.report import tables
from few_shot_trial.training import Plan

from counterplay.core.errors import InputError
from counterplay.tanks.play.battle_log import BattleLog
from counterplay.training.sparring import log_files


def run_fold(split: Split, plan: Plan) -> dict[str, np.ndarray]:
    """Each method's scores, [shots, test duels, Score]."""
    models = train_models(split.training, plan)
    outcomes = [examine_all(models, split, shots, plan.queries) for shots in plan.shots]
    for name in METHODS:
        settings = ("{}, {:.2g}, {:g}".format(*outcome[name].chosen) for outcome in outcomes)
        print(f"  {name}: {'; '.join(settings)}", file=sys.stderr)
    return {name: np.array([outcome[name].scores for outcome in outcomes]) for name in METHODS}


def main(logs: str, /, folds: int = 5, seed: int = 0, effort: float = 1.0) -> None:
    """
    Args:
        logs: A folder of battle logs, as `counterplay tournament --keep` writes them.
        folds: Groups of authors. Each is tested once.
        seed: Of the split and the training.
        effort: A factor on the length of every method's training.
    """
    if seed < 0 or not 0 < effort <= 1000:
        raise InputError("The seed must not be negative, and the effort must be above 0 and at most 1,000.")
    plan = Plan(round(500 * effort), round(200 * effort), seed)
    found = [duel for path in log_files(logs) for duel in duels_of(BattleLog.load(path))]
    duels = [duel for duel in found if spare_waves(duel, max(plan.shots), plan.queries) >= 0]
    robots = {duel.robot for duel in duels}
    print(f"{len(duels)} of {len(found)} duels have the {max(plan.shots) + plan.queries:,} waves needed.")
    print(f"They show {len(robots)} robots by {len(set(map(author_of, robots)))} authors.", flush=True)
    splits, by_fold = split_by_author(duels, folds, seed), []
    for fold, split in enumerate(splits, 1):
        print(f"Fold {fold} of {folds}: the settings chosen for {plan.shots} waves", file=sys.stderr)
        by_fold.append(run_fold(split, plan))
    scores = {name: np.concatenate([fold[name] for fold in by_fold], axis=1) for name in METHODS}
    print(tables(scores, [duel.robot for split in splits for duel in split.test], plan.shots))


if __name__ == "__main__":
    try:
        tyro.cli(main, description=__doc__)
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
