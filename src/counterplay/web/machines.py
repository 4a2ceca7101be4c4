"""The machines that can take each side, with a sentence on each for the page."""

import inspect

from counterplay.moles import ADVERSARIES, PLAYERS
from counterplay.moles.players import KINDS

HUMAN, OUTGUESSER = "human", "outguesser"


def _summary(kind: type) -> str:
    return inspect.cleandoc(kind.__doc__ or "").split("\n\n")[0]


# In plainer words than their docstrings, which serve for any machine that is not here.
_ABOUT_PLAYERS = {
    "random": "Strikes at random and learns nothing.",
    "round-robin": "Strikes each hole in turn and learns nothing.",
    "exp3": "Leans toward holes that have paid, and keeps exploring. It hears only hit or miss.",
    "exp3-anytime": "EXP3 that is not told how long the game is, and slows its learning as it goes.",
    "exp3-ix": "EXP3 with steadier estimates, so that it is seldom far worse than its average.",
    "exp3-p": "EXP3 with a bonus for neglected holes, so that it is seldom far worse than its average.",
    "exp3-s": "EXP3 that keeps some weight on every hole, to follow a favourite that changes.",
    "exp4": "Weighs the advice of experts. Here each expert backs one hole.",
    "tsallis-inf": "As safe as EXP3 against a cunning mole, and quicker against a steady one.",
    "ucb1": "Strikes the hole that could plausibly be best. It never rolls dice, so it can be predicted.",
    "thompson": "Strikes each hole as often as it believes that hole is the best.",
    "history": "Learns from hits and misses alone how the mole answers its recent strikes.",
    "hierarchical": "One EXP3 picks the hole and another the moment. This board has a single moment.",
    "hierarchical-layered": "Hierarchical, and told whether the hole and the moment were each right.",
    "contextual": "Keeps a separate EXP3 for each hole that the mole was last seen in.",
    "shared": "Lets a hit count for neighbouring holes too.",
    "lin-ucb": "Made to learn from features. With none here, it strikes the hole that could be best.",
    "square-cb": "Made to learn from features. With none here, it strikes a hole less the worse it has paid.",
}

HAMMERS = {OUTGUESSER: "Sees where the mole was each round, and looks for patterns in it."} | {
    name: _ABOUT_PLAYERS.get(name) or _summary(KINDS[name]) for name in PLAYERS
}
MOLES = (
    {OUTGUESSER: "Sees each strike, predicts the next, and comes up somewhere else."}
    | {name: _summary(kind) for name, kind in ADVERSARIES.items()}
    | {
        "mind-reader": "Hides where a strike is least likely: by a machine's probabilities, or your habits.",
        "space-time": "Strides on from its last hole or comes up near home. One strike in four is mistimed.",
    }
)
