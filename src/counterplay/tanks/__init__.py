"""The tank game. Importing it registers `counterplay/Tanks-v0` with Gymnasium."""

from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from counterplay.tanks.environments.parallel import ParallelTanks

__all__ = ["parallel_env"]

# Named rather than imported, so that nothing is loaded until an environment is made.
gymnasium.register(
    "counterplay/Tanks-v0",
    entry_point="counterplay.tanks.environments.single:Tanks",
    vector_entry_point="counterplay.tanks.environments.vector:VectorTanks",
)


def parallel_env(**options: Any) -> "ParallelTanks":
    """A PettingZoo environment: by default, two learners against two bots. It takes Gymnasium's options."""
    from counterplay.tanks.environments.parallel import ParallelTanks

    return ParallelTanks(**options)
