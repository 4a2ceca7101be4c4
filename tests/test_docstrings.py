"""Each public class shows its use, and every example in a public docstring runs."""

import doctest
import importlib
import inspect

import pytest

from counterplay.tanks.environments.parallel import ParallelTanks
from counterplay.tanks.environments.single import Tanks
from counterplay.tanks.environments.vector import VectorTanks
from counterplay.tanks.play.scoring import BattleResult
from counterplay.training.tournaments.standings import TournamentResult

PACKAGES = [
    importlib.import_module(f"counterplay{name}")
    for name in ("", ".bandits", ".outguess", ".moles", ".learn", ".tanks", ".tanks.bots")
]
# Users get these from a call, and import none of them.
RETURNED = [Tanks, VectorTanks, ParallelTanks, BattleResult, TournamentResult]
PUBLIC = [getattr(package, name) for package in PACKAGES for name in package.__all__] + RETURNED
SHOWN = [
    thing
    for thing in PUBLIC
    if inspect.isclass(thing) or (inspect.isfunction(thing) and ">>>" in (thing.__doc__ or ""))
]


@pytest.mark.parametrize("thing", dict.fromkeys(SHOWN), ids=lambda thing: thing.__name__)
def test_a_docstring_has_an_example_that_runs(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = thing.__name__
    # An example may take its own subject for granted, and must import the rest.
    test = doctest.DocTestParser().get_doctest(thing.__doc__ or "", {name: thing}, name, None, None)
    assert test.examples, f"{name} is public, so its docstring needs a >>> example"
    assert doctest.DocTestRunner().run(test).failed == 0
