"""`counterplay.evaluate`: a trained team on fresh seeds, beside an untrained and a scripted one."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from counterplay.core.errors import InputError, check_range
from counterplay.core.whole_numbers import require_whole, require_whole_or_none
from counterplay.learn.network import initial_parameters
from counterplay.learn.settings import parse_settings
from counterplay.tanks.bots.programs import SAMPLE_BOTS
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.brain.pilot.scripted import scripted_policy
from counterplay.tanks.play.match import MAX_ROUNDS, play_match
from counterplay.tanks.play.scoring import MEASURES, BattleResult
from counterplay.tanks.play.sides import Side
from counterplay.training.adapting import Adaptation, AdaptingPlan, adaptation_curves
from counterplay.training.opponents import expand_opponents, opposing_team
from counterplay.training.run import Run, spec_of
from counterplay.training.settings import GameSettings

POLICIES = ("trained", "untrained", "scripted")
DEFAULT_PLAN = AdaptingPlan()
MAX_ADAPTING_ROUNDS = 1_000_000  # For each opponent and learner. The default plan plays 200.


@dataclass(frozen=True)
class Matchup:
    opponent: str
    seen: bool  # whether training met every bot in it
    results: dict[str, BattleResult]  # for each of POLICIES, which is side 0


@dataclass(frozen=True)
class Evaluation:
    run: Run
    rounds: int  # for each opponent and policy
    matchups: list[Matchup]
    adaptation: Adaptation | None

    def to_json(self) -> dict[str, Any]:
        opponents = [
            {"name": matchup.opponent, "seen": matchup.seen}
            | {
                policy: {measure: result.estimate(0, measure)._asdict() for measure in MEASURES}
                for policy, result in matchup.results.items()
            }
            for matchup in self.matchups
        ]
        settings = self.run.settings
        return {
            "run": str(self.run.path),
            "trained_rounds": self.run.rounds,
            **settings.model_dump(include={"method", "rules", "field", "team_size", "controls"}),
            "rounds": self.rounds,
            "opponents": opponents,
            "adaptation": self.adaptation.to_json() if self.adaptation else None,
        }


def evaluate(
    run: Run | str | os.PathLike[str],
    *,
    opponents: Sequence[str] = (),
    rounds: int = 200,
    adapting: AdaptingPlan | None = DEFAULT_PLAN,
    baseline: Run | str | os.PathLike[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Evaluation:
    """Plays under the run's own rules and field, on seeds that training never uses.

    Args:
        opponents: By default the run's own, and every sample bot.
        rounds: Rounds against each opponent, for each policy.
        adapting: How to measure score against rounds of adaptation; None leaves that out.
        baseline: A run trained with PPO, to fine-tune on the same rounds.
    """
    require_whole(rounds=rounds, seed=seed)
    require_whole_or_none(threads=threads)
    check_range("The number of rounds", rounds, 1, MAX_ROUNDS)
    rounds, seed = int(rounds), int(seed)
    if adapting is not None:
        _check_plan(adapting)
    run, rival = _opened(run), _opened(baseline) if baseline else None
    settings, size = run.settings, run.settings.team_size
    if rival and rival.settings.controls != settings.controls:
        raise InputError(f"The baseline {rival.path} was not trained with {settings.controls} controls.")
    given = parse_settings(GameSettings, {"opponents": opponents}).opponents if opponents else ()
    names = expand_opponents(given or [*settings.opponents, *SAMPLE_BOTS], size)
    teams = {name: opposing_team(name, size) for name in names}
    met = {bot for team in expand_opponents(settings.opponents, size) for bot in _members(team)}
    seen = {name: _members(name) <= met for name in names}
    policies = {
        "trained": run.policy,
        "untrained": untrained_policy(run),
        "scripted": scripted_policy(settings.pilot),
    }

    def play(policy: Policy, name: str) -> BattleResult:
        sides = [Side(str(run.path), [[policy] * size]), Side(name, [teams[name]])]
        return play_match(sides, settings.conditions, rounds, settings.battle_rounds, seed, threads)

    matchups: list[Matchup] = []
    total = len(names) * (2 if adapting else 1)
    for name in names:
        progress(len(matchups), total)
        matchups.append(Matchup(name, seen[name], {label: play(policies[label], name) for label in POLICIES}))
    if adapting is None:
        return Evaluation(run, rounds, matchups, None)
    adaptation = adaptation_curves(
        run, policies["untrained"], rival, seen, adapting, seed, threads,
        lambda share: progress(round(len(names) * (1 + share)), total),
    )  # fmt: skip
    return Evaluation(run, rounds, matchups, adaptation)


def untrained_policy(run: Run) -> Policy:
    """The policy from which the run started."""
    settings = run.settings
    return Policy(
        initial_parameters(spec_of(settings.pilot), settings.hidden_sizes, settings.seed), settings.pilot
    )


def _check_plan(plan: AdaptingPlan) -> None:
    if not isinstance(plan, AdaptingPlan):
        raise InputError(f"adapting must be an AdaptingPlan or None, not {plan!r:.80}.")
    total = (int(plan.steps) + 1) * int(plan.step_rounds) * int(plan.repeats)
    if total > MAX_ADAPTING_ROUNDS:
        raise InputError(
            f"Each way of adapting would play {total:,} rounds against each opponent, and the limit is "
            f"{MAX_ADAPTING_ROUNDS:,}. Lower the steps, the rounds in a step or the repeats."
        )


def _opened(run: Run | str | os.PathLike[str]) -> Run:
    return run if isinstance(run, Run) else Run(run)


def _members(team: str) -> set[str]:
    return {member.strip().lower() for member in team.split(",")}
