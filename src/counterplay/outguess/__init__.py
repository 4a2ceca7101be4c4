"""Outguessing the other player of a repeated matrix game."""

from counterplay.bandits import Decision
from counterplay.outguess.player import Outguesser, from_bytes, load

__all__ = ["Decision", "Outguesser", "from_bytes", "load"]
