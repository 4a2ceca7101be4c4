"""What each arm has earned."""

from typing import Any

import numpy as np

from counterplay.bandits.checks import Arm

Z_95 = 1.959963984540054


def summarise(
    chances: dict[Arm, float], tallies: np.ndarray, reward_range: tuple[float, float], counts_unanswered: bool
) -> list[dict[str, Any]]:
    """The 95% interval is Agresti and Coull's: z²/2 rewards are added at each end of the range."""
    (worst, best), rows = reward_range, []
    for (arm, chance), (plays, answers, total, squares) in zip(
        chances.items(), tallies.tolist(), strict=True
    ):
        count = max(plays * counts_unanswered, answers)
        padded = count + Z_95**2
        middle = (total + Z_95**2 / 2) / padded
        margin = Z_95 * (((squares + Z_95**2 / 2) / padded - middle**2) / padded) ** 0.5
        rows.append(
            {
                "arm": arm,
                "plays": int(plays),
                "answered": int(answers),
                "mean_reward": worst + (best - worst) * (total / count) if count else None,
                "low": worst + (best - worst) * max(0.0, middle - margin),
                "high": worst + (best - worst) * min(1.0, middle + margin),
                "probability": chance,
            }
        )
    return rows
