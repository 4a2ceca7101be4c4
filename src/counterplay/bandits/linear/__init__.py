"""Learners that predict each arm's reward from the features of a context."""

from counterplay.bandits.linear.learners import LinUCB, SquareCB

__all__ = ["LinUCB", "SquareCB"]
