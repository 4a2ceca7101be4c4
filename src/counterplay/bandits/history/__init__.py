"""A bandit that learns how its opponent answers it."""

from counterplay.bandits.history.hedge import HistoryBandit

__all__ = ["HistoryBandit"]
