"""All that a run carries from one update to the next."""

from dataclasses import dataclass

import numpy as np

from counterplay.learn.tasks import Parameters


@dataclass(frozen=True)
class State:
    """Never changed in place: an update makes a new one, so an interrupted update leaves the last intact."""

    parameters: Parameters
    optimiser: dict[str, np.ndarray]
    memory: dict[str, np.ndarray]  # The method's own, such as task weights.
    updates: int = 0
    episodes: int = 0
    samples: int = 0

    def groups(self) -> dict[str, dict[str, np.ndarray]]:
        return {"parameters": self.parameters, "optimiser": self.optimiser, "memory": self.memory}
