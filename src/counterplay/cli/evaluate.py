"""`counterplay evaluate`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from counterplay.cli.display import percent, points, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from counterplay.training.adapting import Adaptation
    from counterplay.training.evaluation import Evaluation


def main(
    run: Path,
    /,
    opponents: tuple[str, ...] = (),
    rounds: int | None = None,
    steps: int = 3,
    step_rounds: int = 10,
    repeats: int = 5,
    baseline: Path | None = None,
    seed: int = 0,
    threads: int | None = None,
    report: bool = False,
    json: bool = False,
) -> None:
    """Score a trained team on fresh seeds: beside an untrained one, and as it adapts.

    Args:
        run: The run folder.
        opponents: As for `train`. By default the run's own, and every sample bot, and for riposte Surfer too.
            A robot jar is played in the real game.
        rounds: Rounds against each opponent. By default 200, but 30 or 100 for riposte or a jar.
        steps: Adaptation steps; 0 leaves adaptation out. Riposte is only played with and without it.
        step_rounds: Rounds played for each adaptation step.
        repeats: Independent adaptations to each opponent.
        baseline: A run trained with PPO, to fine-tune on the same rounds.
        seed: Another seed plays other rounds.
        threads: By default, one for each core.
        report: Rewrite the run's report.html with this evaluation.
        json: Print one JSON object.
    """
    from counterplay.training.adapting import AdaptingPlan
    from counterplay.training.evaluation import evaluate

    with progress_bar("Evaluating", 1) as bar:
        evaluation = evaluate(
            run,
            opponents=opponents,
            rounds=rounds,
            adapting=AdaptingPlan(steps, step_rounds, repeats) if steps else None,
            baseline=baseline,
            seed=seed,
            threads=threads,
            progress=bar.show,
        )
    if json:
        print_json(evaluation.to_json())
    else:
        print_evaluation(evaluation)
    if report:
        from counterplay.training.report import write_report

        print(f"\nThe report is {write_report(evaluation.run, evaluation)}", file=sys.stderr)


def print_evaluation(evaluation: "Evaluation") -> None:
    rows = []
    for matchup in evaluation.matchups:
        trained = matchup.results["trained"]
        rows.append(
            [
                matchup.opponent + " *" * matchup.in_real_game,
                "yes" if matchup.seen else "no",
                *(percent(result.estimate(0, "score_share")) for result in matchup.results.values()),
                percent(trained.estimate(0, "win_rate")),
                points(trained.estimate(0, "bullet_damage")),
                f"{matchup.rounds:,}",
            ]
        )
    settings, size = evaluation.run.settings, evaluation.run.settings.team_size
    title = (
        f"{settings.method} after {evaluation.run.rounds:,} rounds: {size}v{size}, "
        f"{settings.rules} rules, {settings.field}, fresh seeds"
    )
    shares = ["Score\nshare %", *(f"{policy.title()}\nshare %" for policy in evaluation.policies[1:])]
    print_table(title, ["Opponent", "Seen", *shares, "Rounds\nwon %", "Bullet\ndamage", "Rounds"], rows)
    if any(matchup.in_real_game for matchup in evaluation.matchups):
        print("* In the real game, under classic rules.")
    for matchup in evaluation.matchups:
        for policy, result in matchup.results.items():
            for remark in result.remarks:
                print(f"{matchup.opponent} against the {policy} team: {remark}")
    if evaluation.adaptation:
        _print_adaptation(evaluation.adaptation)


def _print_adaptation(adaptation: "Adaptation") -> None:
    stages = [str(rounds) for rounds in adaptation.rounds]
    own = [curve for curve in adaptation.by_opponent if curve.learner == adaptation.overall[0].learner]
    rows = [[curve.opponent, *map(percent, curve.score_share)] for curve in own]
    print()
    print_table(f"Score share % by rounds of adaptation: {own[0].learner}", ["Opponent", *stages], rows)
    overall = sorted(adaptation.overall, key=lambda curve: curve.opponent)
    rows = [[curve.learner, curve.opponent, *map(percent, curve.score_share)] for curve in overall]
    print()
    print_table("The same, for each way of adapting", ["Learner", "Bots", *stages], rows)
