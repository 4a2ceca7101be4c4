"""Bandit learners that survive late, lost and repeated rewards, changing arms and restarts."""

from counterplay.bandits.base import Bandit as Bandit
from counterplay.bandits.base import from_bytes as from_bytes
from counterplay.bandits.base import load as load
from counterplay.bandits.baselines import RoundRobin as RoundRobin
from counterplay.bandits.baselines import UniformRandom as UniformRandom
from counterplay.bandits.contextual import ContextualExp3 as ContextualExp3
from counterplay.bandits.decision import Decision as Decision
from counterplay.bandits.decision import Decisions as Decisions
from counterplay.bandits.exp3 import Exp3 as Exp3
from counterplay.bandits.exp3 import Exp3IX as Exp3IX
from counterplay.bandits.exp3p import Exp3P as Exp3P
from counterplay.bandits.exp3s import Exp3S as Exp3S
from counterplay.bandits.exp4 import Exp4 as Exp4
from counterplay.bandits.hierarchical import HierarchicalExp3 as HierarchicalExp3
from counterplay.bandits.history import HistoryBandit as HistoryBandit
from counterplay.bandits.linear import LinUCB as LinUCB
from counterplay.bandits.linear import SquareCB as SquareCB
from counterplay.bandits.offline import Evaluation as Evaluation
from counterplay.bandits.offline import evaluate_offline as evaluate_offline
from counterplay.bandits.shared import SharedExp3 as SharedExp3
from counterplay.bandits.sharing import SharedBandit as SharedBandit
from counterplay.bandits.sharing import open_shared as open_shared
from counterplay.bandits.thompson import Thompson as Thompson
from counterplay.bandits.tsallis import TsallisINF as TsallisINF
from counterplay.bandits.ucb1 import UCB1 as UCB1

# Importing a learner above is all that enters it in the mole games, the tests and the benchmarks.
LEARNERS = tuple(Bandit._kinds.values())
BASELINES = (UniformRandom, RoundRobin)
__all__ = [name for name in dir() if name[0].isupper()]
__all__ += ["evaluate_offline", "from_bytes", "load", "open_shared"]
