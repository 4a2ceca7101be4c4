"""Thompson sampling."""

from counterplay.bandits.thompson.learner import Thompson

__all__ = ["Thompson"]
