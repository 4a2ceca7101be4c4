"""Bandit learners that survive late, lost and repeated rewards, changing arms and restarts."""

from counterplay.bandits.base import Bandit, from_bytes, load
from counterplay.bandits.baselines import RoundRobin, UniformRandom
from counterplay.bandits.contextual import ContextualExp3
from counterplay.bandits.decision import Decision
from counterplay.bandits.exp3 import Exp3, Exp3IX
from counterplay.bandits.exp3p import Exp3P
from counterplay.bandits.exp3s import Exp3S
from counterplay.bandits.exp4 import Exp4
from counterplay.bandits.hierarchical import HierarchicalExp3
from counterplay.bandits.history import HistoryBandit
from counterplay.bandits.shared import SharedExp3
from counterplay.bandits.thompson import Thompson
from counterplay.bandits.tsallis import TsallisINF
from counterplay.bandits.ucb1 import UCB1

__all__ = [
    "UCB1",
    "Bandit",
    "ContextualExp3",
    "Decision",
    "Exp3",
    "Exp3IX",
    "Exp3P",
    "Exp3S",
    "Exp4",
    "HierarchicalExp3",
    "HistoryBandit",
    "RoundRobin",
    "SharedExp3",
    "Thompson",
    "TsallisINF",
    "UniformRandom",
    "from_bytes",
    "load",
]
