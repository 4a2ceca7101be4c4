"""Whack-a-mole: a proving ground for bandit learners."""

from counterplay.moles.adversaries import ADVERSARIES
from counterplay.moles.game import Game, Round
from counterplay.moles.players import PLAYERS
from counterplay.moles.setup import Setup
from counterplay.moles.simulation import Result, simulate

__all__ = ["ADVERSARIES", "PLAYERS", "Game", "Result", "Round", "Setup", "simulate"]
