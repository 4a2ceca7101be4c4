"""`counterplay.evaluate`: a trained team on fresh seeds, beside an untrained one."""

import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from counterplay.core.errors import InputError, check_range
from counterplay.core.threads import map_in_threads, thread_count
from counterplay.core.whole_numbers import require_whole, require_whole_or_none
from counterplay.learn.settings import parse_settings
from counterplay.tanks.bots.programs import SAMPLE_BOTS
from counterplay.tanks.brain.pilot.scripted import scripted_policy
from counterplay.tanks.play.arena import Driver
from counterplay.tanks.play.match import MAX_ROUNDS
from counterplay.tanks.play.scoring import MEASURES, BattleResult
from counterplay.tanks.play.sides import Side
from counterplay.tanks.play.team_names import members_of, name_and_count
from counterplay.training.adapting import Adaptation, AdaptingPlan, adaptation_curves
from counterplay.training.opponents import Opponent, expand_opponents
from counterplay.training.run import Run, untrained_parameters
from counterplay.training.settings import SELF, MatchSettings, TrainSettings

DEFAULT_PLAN = AdaptingPlan()
MAX_ADAPTING_ROUNDS = 1_000_000  # For each opponent and learner. The default plan plays 200.
STRONG_BOTS = ("Surfer",)
# The usual rounds against an opponent. Riposte and the real game take a hundred times as long over each.
_QUICK_ROUNDS, _SLOW_ROUNDS = 200, 30
_STRONG_ROUNDS = 100


@dataclass(frozen=True)
class Matchup:
    opponent: str
    seen: bool  # whether training met every bot in it
    results: dict[str, BattleResult]  # for each of the evaluation's policies, which is side 0
    strong: bool = False  # whether it has any but sample bots
    in_real_game: bool = False  # and so under classic rules

    @property
    def rounds(self) -> int:
        return self.results["trained"].rounds


@dataclass(frozen=True)
class Evaluation:
    run: Run
    rounds: int  # the fewest that any opponent played against each policy
    matchups: list[Matchup]  # the strong opponents first
    adaptation: Adaptation | None

    @property
    def policies(self) -> list[str]:
        """`trained`, `untrained`, and for a network `scripted` or for Riposte perhaps `unadapted`."""
        return list(self.matchups[0].results)

    def to_json(self) -> dict[str, Any]:
        opponents = [
            {
                "name": matchup.opponent,
                "seen": matchup.seen,
                "strong": matchup.strong,
                "rounds": matchup.rounds,
            }
            | {"engine": "robocode" if matchup.in_real_game else "native"}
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
    rounds: int | None = None,
    adapting: AdaptingPlan | None = DEFAULT_PLAN,
    baseline: Run | str | os.PathLike[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Evaluation:
    """Plays under the run's own rules and field, on seeds that training never uses.

    Args:
        opponents: By default the run's own and every sample bot, and for Riposte, Surfer too. A jar is
            played in the real game, under classic rules.
        rounds: Rounds against each opponent, for each policy. By default 200, but 30 against a jar; and
            for Riposte 30, but 100 against a strong opponent in our engine.
        adapting: How to measure a network's score against rounds of adaptation. Riposte adapts as it plays,
            and is also played with that switched off. None leaves either out.
        baseline: A run trained with PPO, to fine-tune on the same rounds.
    """
    require_whole(seed=seed)
    require_whole_or_none(rounds=rounds, threads=threads)
    check_range("The number of rounds", 1 if rounds is None else rounds, 1, MAX_ROUNDS)
    if adapting is not None:
        _check_plan(adapting)
    run, rival = _opened(run), _opened(baseline) if baseline else None
    settings, size, seed = run.settings, run.settings.team_size, int(seed)
    is_network = isinstance(settings, TrainSettings)
    _check_baseline(run, rival)
    policies: dict[str, Driver] = {"trained": run.policy, "untrained": untrained_policy(run)}
    if isinstance(settings, TrainSettings):
        policies["scripted"] = scripted_policy(settings.pilot)
    elif adapting:
        policies["unadapted"] = run.driver(run.parameters, adapts=False)
    chosen = sorted(_opponents(run, opponents), key=lambda opponent: not _is_strong(opponent))
    native = [opponent for opponent in chosen if not opponent.is_java]
    curves = adapting if is_network and native else None
    games, finished = len(chosen) * len(policies), itertools.count(1)
    total = games * (2 if curves else 1)

    def play(opponent: Opponent, label: str, cores: int | None) -> BattleResult:
        usual = _QUICK_ROUNDS if is_network else _STRONG_ROUNDS if _is_strong(opponent) else _SLOW_ROUNDS
        count = int(rounds or (_SLOW_ROUNDS if opponent.is_java else usual))
        own = Side(str(run.path), [[policies[label]] * size])
        result = opponent.play(own, settings.conditions, count, settings.battle_rounds, seed, cores)
        progress(next(finished), total)
        return result

    progress(0, total)
    # A few slow battles would leave cores idle, so Riposte's matches share them instead.
    jobs = [(opponent, label) for opponent in chosen for label in policies]
    together = 1 if is_network or len(native) < len(chosen) else min(thread_count(threads), len(jobs))
    cores = thread_count(threads) // together
    results = iter(map_in_threads(lambda job: play(*job, cores), jobs, together))
    met = {bot for team in expand_opponents(settings.opponents, size) for bot in _members(team)}
    matchups = [
        Matchup(
            one.name,
            _members(one.name) <= met,
            dict(zip(policies, results, strict=False)),
            _is_strong(one),
            one.is_java,
        )
        for one in chosen
    ]
    adaptation = None
    if curves:
        seen = {one.opponent: one.seen for one in matchups if not one.in_real_game}
        adaptation = adaptation_curves(
            run, rival, seen, curves, seed, threads, lambda share: progress(round(games * (1 + share)), total)
        )
    return Evaluation(run, min(matchup.rounds for matchup in matchups), matchups, adaptation)


def untrained_policy(run: Run) -> Driver:
    return run.driver(untrained_parameters(run.settings))


def _opponents(run: Run, given: Sequence[str]) -> list[Opponent]:
    settings = run.settings
    if given:
        names: Sequence[str] = parse_settings(MatchSettings, {"opponents": given}).opponents
    else:
        strong = () if isinstance(settings, TrainSettings) else STRONG_BOTS
        names = [name for name in (*strong, *settings.opponents, *SAMPLE_BOTS) if name != SELF]
    return [
        Opponent(name, [run.policy] * settings.team_size)
        if name == SELF
        else Opponent.named(name, settings.team_size)
        for name in expand_opponents(names, settings.team_size)
    ]


def _is_strong(opponent: Opponent) -> bool:
    return any(driver not in SAMPLE_BOTS.values() for driver in opponent.team)


def _check_baseline(run: Run, rival: Run | None) -> None:
    if rival is None:
        return
    if not isinstance(run.settings, TrainSettings):
        raise InputError(f"{run.path} adapts as it plays, and not by fine-tuning. Leave out the baseline.")
    if not isinstance(rival.settings, TrainSettings) or rival.settings.controls != run.settings.controls:
        raise InputError(f"The baseline {rival.path} was not trained with {run.settings.controls} controls.")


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
    return {name_and_count(member)[0].lower() for member in members_of(team)}
