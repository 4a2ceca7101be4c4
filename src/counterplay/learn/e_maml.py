"""E-MAML (Stadie et al. 2018): the episodes before adapting get credit for the return after it.

G = G_MAML + λ (R - b) Σ ∇log π(a|s), summed over every action that the adaptation step learned from.
"""

import numpy as np

from counterplay.learn.maml import MAML, Memory, Trial
from counterplay.learn.update import Update

BASELINE_RATE = 0.2


class EMAML(MAML):
    """MAML that also learns to explore before it adapts.

    >>> from counterplay.learn import LearnSettings, Navigation
    >>> learner = EMAML(Navigation(), LearnSettings(exploration_weight=0.1))
    >>> state, metrics = learner.step(learner.start())
    >>> metrics["phases"]["after"]["mean"]["episodes"]
    50
    """

    def initial_memory(self) -> Memory:
        return {"usual_returns": np.full(len(self.tasks.names), np.nan)}

    def revise_trials(
        self, update: Update, vector: np.ndarray, trials: list[Trial], memory: Memory
    ) -> tuple[list[Trial], Memory]:
        usual = memory["usual_returns"].copy()
        total = sum(trial.mean_return for trial in trials)
        credited = []
        for trial in trials:
            # b may not depend on this trial: centring on its own mean would erase the term.
            task, earned = trial.plan.task, trial.mean_return
            baseline = (total - earned) / (len(trials) - 1) if len(trials) > 1 else earned
            if self.tasks.names and np.isnan(usual[task]):
                usual[task] = earned
            elif self.tasks.names:
                baseline = usual[task]
                usual[task] += BASELINE_RATE * (earned - baseline)
            advantage = earned - (0 if self.settings.baseline == "none" else baseline)
            # MAML's term is a mean over samples of standardised advantages, so this one is scaled alike.
            scale = trial.after.scale * len(trial.after.rows.weights) / trial.plan.after
            credited.append(trial._replace(credit=self.settings.exploration_weight * advantage / scale))
        return credited, {"usual_returns": usual}
