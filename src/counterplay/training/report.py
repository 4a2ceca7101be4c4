"""A run's report page: its evaluation, learning curves, and replays from before and after training."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from counterplay.reports import page
from counterplay.reports.figures import Curve, curve_panels
from counterplay.reports.replay import viewer
from counterplay.tanks.play.arena import Driver
from counterplay.tanks.play.scoring import BattleResult
from counterplay.tanks.play.sides import Side
from counterplay.tanks.recording import record_match
from counterplay.training import adapting
from counterplay.training.evaluation import Evaluation, Matchup, untrained_policy
from counterplay.training.history import History
from counterplay.training.opponents import opposing_team
from counterplay.training.run import Run
from counterplay.training.settings import SELF
from counterplay.training.short_names import short_names

MAX_PANELS = 30
REPLAY_OPPONENTS, REPLAY_TURNS = 12, 3000

_STRONG, _SEEN, _UNSEEN = "Strong opponents", "Seen in training", "Never seen in training"

Names = Mapping[str, str]  # Opponents' short names.


def write_report(run: Run, evaluation: Evaluation) -> Path:
    """Writes `report.html` in the run's folder."""
    settings = run.settings
    game = f"{settings.team_size}v{settings.team_size}, {settings.rules} rules, {settings.field}"
    chosen = [[name, _plain(value)] for name, value in settings.model_dump().items()]
    history = History(run.updates(), run.rounds)
    short = short_names([*history.opponents, *(matchup.opponent for matchup in evaluation.matchups)])
    return page.write_page(
        run.path / "report.html",
        run.path.resolve().name,
        _headlines(run, evaluation),
        _evaluation(evaluation, short),
        _learning(history, evaluation, short),
        _adaptation(evaluation.adaptation, short) if evaluation.adaptation else "",
        _replays("Before training", "Untrained", untrained_policy(run), evaluation, short),
        _replays("After training", "Trained", run.policy, evaluation, short),
        page.details("Settings", page.table(["Setting", "Value"], chosen, labels=2)),
        subtitle=f"{settings.method}, {game}, seed {settings.seed}",
    )


def _plain(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _groups(evaluation: Evaluation) -> dict[str, list[Matchup]]:
    groups: dict[str, list[Matchup]] = {_STRONG: [], _SEEN: [], _UNSEEN: []}
    for matchup in evaluation.matchups:
        groups[_STRONG if matchup.strong else _SEEN if matchup.seen else _UNSEEN].append(matchup)
    return {heading: matchups for heading, matchups in groups.items() if matchups}


def _label(matchup: Matchup, short: Names) -> str:
    notes = ["unseen"] * (not matchup.seen) + ["real game, classic rules"] * matchup.in_real_game
    return short[matchup.opponent] + (f" ({'; '.join(notes)})" if notes else "")


def _headlines(run: Run, evaluation: Evaluation) -> str:
    """Means over opponents, each of which counts the same."""
    facts, kinds = {}, {_STRONG: "strong opponents", _SEEN: "seen sample bots", _UNSEEN: "unseen sample bots"}
    for heading, matchups in _groups(evaluation).items():
        before, after = (
            np.mean([matchup.results[policy].sides[0].score_share for matchup in matchups])
            for policy in ("untrained", "trained")
        )
        facts[f"Score share against {kinds[heading]}, untrained and trained"] = f"{before:.1%} → {after:.1%}"
    facts["Rounds of training"] = f"{run.rounds:,}"
    won = np.mean([matchup.results["trained"].sides[0].win_rate for matchup in evaluation.matchups])
    return page.facts(facts | {"Rounds won after training": f"{won:.1%}"})


def _learning(history: History, evaluation: Evaluation, short: Names) -> str:
    run, blocks = evaluation.run, list[str]()
    if gains := history.gain_curves():
        blocks += [
            page.paragraph(
                "How much better than an even guess each predictor foretells the waves that it is fitted to: "
                "the gun's of where its target will be, and the danger's of where its enemy aims. "
                "In a league it may fall, as battles pile up and opponents grow harder to foretell."
            ),
            curve_panels({"Gain in log-likelihood": gains}, "gradient steps", "nats a wave"),
        ]
    if not (names := list(history.opponents)):
        return page.section("Learning", *blocks or [page.paragraph("This run has made no update yet.")])
    if not run.settings.start_from:
        met = {one.opponent: one.results["untrained"].sides for one in evaluation.matchups}
        met.pop(SELF, None)  # The evaluation's is the trained team, which training did not meet at first.
        history.start_at({name: (own.score, other.score, own.win_rate) for name, (own, other) in met.items()})
    scripted = {
        matchup.opponent: matchup.results["scripted"].sides[0]
        for matchup in evaluation.matchups
        if "scripted" in matchup.results and matchup.opponent != SELF
    }
    panels = {"All opponents": history.learning_curves(None)} if len(names) > 1 else {}
    for name in names[:MAX_PANELS]:
        curves = panels[f"Against {short[name]}"] = history.learning_curves(name)
        if name in scripted:
            ends, level = [0, run.rounds], [scripted[name].score_share] * 2
            curves.append(Curve("a scripted team's score share", ends, level, reference=True))
    blocks += [
        page.paragraph(
            "The rounds played in training, from the team as it started. "
            "Score share is the team's part of all points scored."
        ),
        curve_panels(
            panels, "rounds of training", "", percent=True, log_x=True, y_range=_share_range(panels)
        ),
        _omission(len(names)),
    ]
    if curves := [one._replace(name=short[one.name]) for one in history.weight_curves()[:MAX_PANELS]]:
        plot = curve_panels(
            {"Share of the weight": curves}, "rounds of training", "", percent=True, log_x=True
        )
        blocks += [page.subheading("The weight that training gave each opponent"), plot]
    return page.section("Learning", *blocks)


def _share_range(panels: Mapping[str, Sequence[Curve]]) -> tuple[float, float]:
    """One scale for all panels, up to 100%, with room for a line that runs along an edge."""
    means = [mean for curves in panels.values() for curve in curves for mean in np.ravel(curve.mean)]
    lowest = min(np.floor(10 * min(means, default=0)) / 10, 0.9)
    return lowest - 0.03 * (1 - lowest), 1 + 0.03 * (1 - lowest)


def _omission(opponents: int) -> str:
    if opponents <= MAX_PANELS:
        return ""
    return page.note(f"The first {MAX_PANELS} of {opponents:,} opponents are plotted.")


def _evaluation(evaluation: Evaluation, short: Names) -> str:
    def cell(result: BattleResult, measure: str, form: str = ".1%") -> str:
        return page.with_interval(result.estimate(0, measure), form)

    rows: list[Sequence[object]] = []
    for heading, matchups in _groups(evaluation).items():
        rows.append(page.Heading(heading))
        for matchup in matchups:
            trained = matchup.results["trained"]
            share, *yardsticks = (cell(result, "score_share") for result in matchup.results.values())
            others = cell(trained, "win_rate"), cell(trained, "bullet_damage", ".0f"), f"{matchup.rounds:,}"
            name = _label(matchup, short) if matchup.strong else short[matchup.opponent]
            rows.append([name, page.strong(share), *yardsticks, *others])
    shares = (f"Score share, {policy}" for policy in evaluation.policies)
    return page.section(
        "Evaluation",
        page.paragraph(
            "Fresh rounds, with 95% intervals in small print. "
            "Rounds won and bullet damage per round are the trained team's."
        ),
        page.table(["Opponent", *shares, "Rounds won", "Bullet damage", "Rounds"], rows),
    )


def _adaptation(adaptation: adapting.Adaptation, short: Names) -> str:
    def plots(curves: Sequence[adapting.Curve], title: str) -> str:
        panels: dict[str, list[Curve]] = {}
        for curve in curves:
            line = Curve.of_estimates(curve.learner, adaptation.rounds, curve.score_share)
            panels.setdefault(title.format(short.get(curve.opponent, curve.opponent)), []).append(line)
        shown = dict(list(panels.items())[:MAX_PANELS])
        return curve_panels(
            shown, "rounds of adaptation", "score share", percent=True, y_range=_share_range(shown)
        )

    return page.section(
        "Adaptation",
        page.paragraph(
            "Each learner meets an opponent, learns from those rounds and plays on. Bands are 95% intervals."
        ),
        plots(adaptation.overall, "All {} opponents"),
        page.details(
            "Opponent by opponent",
            plots(adaptation.by_opponent, "Against {}"),
            _omission(len({curve.opponent for curve in adaptation.by_opponent})),
        ),
    )


def _replays(title: str, team_name: str, policy: Driver, evaluation: Evaluation, short: Names) -> str:
    size, conditions = evaluation.run.settings.team_size, evaluation.run.settings.conditions
    own, rounds = Side(f"{team_name} team", [[policy] * size]), []
    for matchup in [one for one in evaluation.matchups if not one.in_real_game][:REPLAY_OPPONENTS]:
        name = matchup.opponent
        team = [evaluation.run.policy] * size if name == SELF else opposing_team(name, size)
        recording = record_match(
            [own, Side(short[name], [team])], conditions, rounds=1, max_turns=REPLAY_TURNS
        )
        rounds.append(recording["rounds"][0] | {"title": f"Against {_label(matchup, short)}"})
    if not rounds:
        return ""
    note = (
        f"One round against each of up to {REPLAY_OPPONENTS} opponents, up to {REPLAY_TURNS:,} turns, "
        "from the same start before and after."
    )
    return page.section(title, viewer(recording | {"rounds": rounds}, note))
