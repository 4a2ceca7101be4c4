"""All that a run carries from one update to the next."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from counterplay.learn.tasks import Parameters

GROUPS = ("parameters", "optimiser", "memory", "league", "backlog")


@dataclass(frozen=True)
class State:
    """Never changed in place: an update makes a new one, so an interrupted update leaves the last intact.

    >>> from dataclasses import replace
    >>> state = State(parameters={}, optimiser={}, memory={})
    >>> replace(state, updates=1).updates, state.updates
    (1, 0)
    """

    parameters: Parameters
    optimiser: dict[str, np.ndarray]
    memory: dict[str, np.ndarray]  # The method's own, such as task weights.
    updates: int = 0
    episodes: int = 0
    samples: int = 0
    league: dict[str, np.ndarray] = field(default_factory=dict)  # Self-play's snapshots and bandit.
    files: tuple[str, ...] = ()  # Data too large to copy into each checkpoint, written once beside it.
    backlog: dict[str, Any] = field(default_factory=dict)  # A Batch that is yet to be learned from.

    def groups(self) -> dict[str, dict[str, np.ndarray]]:
        return {name: getattr(self, name) for name in GROUPS}
