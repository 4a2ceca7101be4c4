"""A study's report page, from the plain data of its summary."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup

from counterplay.core.intervals import Estimate
from counterplay.reports.figures import curve_panels
from counterplay.reports.page import (
    Heading,
    details,
    facts,
    note,
    paragraph,
    section,
    strong,
    table,
    with_interval,
    write_page,
)
from counterplay.reports.study_plots import (
    Summary,
    critical_difference,
    curve_of,
    entry_curves,
    learning_curves,
    training_curves,
)

CURVES_FILE, RANKS_FILE = "learning-curves.png", "critical-difference.png"
_MISSING = "–"
_MOST_PAIRS_SHOWN = 15


def write_study_report(summary: Summary, folder: Path) -> Path:
    """Writes report.html, and beside it the two main figures as PNG files."""
    for name in (CURVES_FILE, RANKS_FILE):
        (folder / name).unlink(missing_ok=True)  # This summary may be too small to have one.
    blocks = _failures(summary)
    if summary["entries"]:
        blocks += [
            _headline(summary),
            _results(summary),
            _learning(summary, folder / CURVES_FILE),
            _tests(summary, folder / RANKS_FILE),
            _claims(summary),
            _training(summary),
            _opponents(summary),
            _task_weights(summary),
            _tactics(summary),
            _settings(summary),
        ]
    game = summary["game"]
    subtitle = f"{game['team_size']}v{game['team_size']} on {game['field']}, {game['rules']} rules"
    return write_page(folder / "report.html", summary["title"], *blocks, subtitle=subtitle)


def _failures(summary: Summary) -> list[Markup]:
    rows = [[failure["entry"], failure["seed"], failure["error"]] for failure in summary["failures"]]
    warning = (
        f"{len(rows)} of {summary['jobs']['total']} jobs failed, and are left out of every figure below."
    )
    return [
        section("Failed jobs", paragraph(strong(warning)), table(["Entry", "Seed", "Error"], rows, 3))
    ] * bool(rows)


def _headline(summary: Summary) -> Markup:
    best = max(summary["entries"], key=lambda entry: entry["score"]["mean"])
    figures = {
        "Highest mean score": best["name"],
        "Its score": _figure(best["score"]),
        "Training rounds in a job": f"{summary['rounds']:,}",
        "Seeds": len(summary["seeds"]),
    }
    return facts(figures) + paragraph(strong(summary["tests"]["statement"]))


def _results(summary: Summary) -> Markup:
    plan, entries = summary["evaluation"], summary["entries"]
    late = "; ".join(f"{rounds:,}" for rounds in summary["converged_checkpoints"])
    main = [
        [
            entry["name"],
            len(entry["seeds"]),
            _figure(entry["score"]),
            _MISSING if entry["seed_deviation"] is None else f"{entry['seed_deviation']:.1f}",
            _figure(entry["worst_opponent_score"]),
            _figure(entry["score_share"], ".1%"),
        ]
        for entry in entries
    ]
    adapting = [
        [
            *(entry[key] for key in ("name", "adapts_by", "credited")),
            *(_figure(entry[key]) for key in ("unadapted_score", "adapted_score")),
            _figure(entry["adaptation_gain"], "+.1f"),
        ]
        for entry in entries
    ]
    return section(
        "Results on the fixed evaluation",
        paragraph(
            "The score is the paper's: survival plus bullet damage, per round. At each checkpoint every "
            f"entry plays the same battles, {plan['battles']:,} against each opponent: "
            f"{plan['adapt_rounds']} rounds to adapt in, then {plan['scored_rounds']} scored "
            f"rounds. The converged mean is over the checkpoints at {late} rounds. Small print gives 95% "
            "intervals over seeds."
        ),
        table(
            [
                "Entry",
                "Seeds",
                "Converged mean",
                "Standard deviation across seeds",
                "Worst opponent",
                "Score share",
            ],
            main,
        ),
        table(["Entry", "Adapts by", "Credited", "Unadapted", "Adapted", "Gain"], adapting, labels=3),
        note(
            "The scored rounds are also played unadapted: with the stored weights, and memory wiped before "
            "each round. Each entry is credited with whichever has the higher mean over its seeds, so that "
            "adapting never weakens it. The worst opponent is each seed's own."
        ),
    )


def _learning(summary: Summary, path: Path) -> Markup:
    entries = summary["entries"]
    columns = ["Entry", *(f"Rounds to {reach['target']:g}" for reach in entries[0]["rounds_to_reach"])]
    rows = [[entry["name"], *map(_rounds, entry["rounds_to_reach"])] for entry in entries]
    if len(entries) > 1:
        columns += ["Best other method's final score", "Rounds to it"]
        for row, best in zip(rows, (entry["rounds_to_best_other"] for entry in entries), strict=True):
            row += [f"{best['target']:.1f} ({best['entry']})", _rounds(best)]
    shares = {"Score share": entry_curves(summary, "score_share")}
    gains = {"Gain from adapting": entry_curves(summary, "adaptation_gain")}
    return section(
        "Learning curves",
        learning_curves(summary, path),
        table(columns, rows),
        note(
            "Rounds at which the mean curve first reaches the score, on straight lines between checkpoints, "
            "with a bootstrap interval if there are 6 seeds or more. Adapting and held-out rounds count."
        ),
        details(
            "Score share, and the gain from adapting",
            curve_panels(shares, "training rounds", "share of all points"),
            curve_panels(gains, "training rounds", "adapted less unadapted"),
        ),
    )


def _tests(summary: Summary, path: Path) -> Markup:
    tests, title = summary["tests"], "Which differences are real"
    if not tests["pairs"]:
        return section(title, paragraph(tests["statement"]))
    friedman = "Friedman's test needs three entries, so Wilcoxon's test stands alone."
    if tests["friedman"]:
        friedman = "Friedman's test gives χ² = {statistic:.2f}, p = {p:.2g}.".format(**tests["friedman"])
    left_out = [entry["name"] for entry in summary["entries"] if not entry["ranked"]]
    rows = [
        [
            f"{pair['first']} against {pair['second']}",
            _figure(pair["difference"], "+.1f"),
            *(f"{pair[key]:.2g}" for key in ("p", "holm_p")),
            strong("yes") if pair["significant"] else "no",
        ]
        for pair in tests["pairs"]
    ]
    pairs = table(["Pair", "Difference in score", "Wilcoxon p", "Holm's p", "Significant"], rows)
    return section(
        title,
        paragraph(f"{tests['statement']} {friedman}"),
        critical_difference(summary, path),
        pairs if len(rows) <= _MOST_PAIRS_SHOWN else details(f"All {len(rows)} pairs", pairs),
        note(
            "The tests are two-sided, on the converged mean. Blocks are the seeds that every ranked entry "
            "has finished. A pair is significant if Holm's p is below 0.05 and Friedman's test rejects too."
            + (f" Not ranked: {', '.join(left_out)}." if left_out else "")
        ),
    )


def _claims(summary: Summary) -> Markup:
    last = f"last {summary['periods']['converged']:,} periods"
    measures = {
        "score": "Mean score, fixed evaluation",
        "training_deviation": f"Standard deviation, {last}",
        "training_mean": f"Mean score again, {last} of training",
    }
    rows: list[Any] = []
    for name in dict.fromkeys(claim["entry"] for claim in summary["claims"]):
        rows.append(Heading(name))
        rows += [
            [
                measures[claim["measure"]],
                claim["against"],
                f"{claim['claimed']:+.1%}",
                _figure(claim["measured"], "+.1%"),
                claim["seeds"],
                strong(claim["verdict"]),
            ]
            for claim in summary["claims"]
            if claim["entry"] == name
        ]
    if not rows:
        return Markup()
    return section(
        "The paper's claims for MWL-MAML",
        table(["Measure", "Against", "Claimed", "Ours", "Seeds", "Verdict"], rows, labels=2),
        note(
            "Each is the relative change in a mean over paired seeds, with a 95% interval. A claim holds "
            "if the interval excludes zero on the claimed side and reaches the claimed size. It fails "
            "if the interval falls short of that size; smaller and reversed mark those that also exclude "
            "zero. It is undecided if the interval holds both zero and the claim. A verdict needs 6 seeds."
        ),
    )


def _training(summary: Summary) -> Markup:
    periods = summary["periods"]
    if not periods["count"]:
        return Markup()
    last = f"last {periods['converged']:,} periods"
    rows = [
        [entry["name"], _figure(entry["training_mean"]), _figure(entry["training_deviation"])]
        for entry in summary["entries"]
    ]
    return section(
        f"The paper's own view: {periods['count']:,} periods of {periods['rounds']} training rounds",
        paragraph(
            "These are scores in training rounds, which are not comparable between methods: the adaptive "
            "method seeks out hard opponents, and the meta-learners play many rounds before adapting."
        ),
        training_curves(summary),
        table(["Entry", f"Mean, {last}", f"Standard deviation over the {last}"], rows),
    )


def _opponents(summary: Summary) -> Markup:
    plan, entries, rows = summary["evaluation"], summary["entries"], list[Any]()
    seen = (
        "Seen in training" if plan["all_trained_on"] else "Scored (not every entry trained on all of these)"
    )
    for heading, names, prefix in ((seen, plan["opponents"], ""), ("Unseen", plan["unseen"], "unseen_")):
        if names:
            rows.append(Heading(heading))
            rows += [[name, *(_figure(entry["opponents"][name]) for entry in entries)] for name in names]
            rows.append([strong("Mean"), *(_figure(entry[f"{prefix}score"]) for entry in entries)])
            shares = (_figure(entry[f"{prefix}score_share"], ".1%") for entry in entries)
            rows.append([strong("Score share"), *shares])
    return section(
        "Converged score against each opponent",
        table(["Opponent", *(entry["name"] for entry in entries)], rows),
    )


def _task_weights(summary: Summary) -> Markup:
    panels = {
        entry["name"]: [curve_of(*opponent) for opponent in entry["task_weights"].items()]
        for entry in summary["entries"]
        if entry["task_weights"]
    }
    if not panels:
        return Markup()
    return section(
        "Task weights over time",
        curve_panels(panels, "training rounds", "weight"),
        note("MWL-MAML's weight on each opponent's meta-gradient, or adaptive's chance of playing it."),
    )


def _tactics(summary: Summary) -> Markup:
    if not (rounds := summary["evaluation"]["tactics_rounds"]):
        return Markup()
    cases = {
        "Pincer when ahead": ("pincer", "ahead"),
        "Pincer when behind": ("pincer", "behind"),
        "Edge when behind": ("edge", "behind"),
        "Edge when ahead": ("edge", "ahead"),
    }
    rows = [
        [
            entry["name"],
            policy,
            *(_frequency(counts[tactic][standing]) for tactic, standing in cases.values()),
        ]
        for entry in summary["entries"]
        for policy, counts in entry["tactics"].items()
    ]
    return section(
        "The two reported tactics",
        paragraph(
            "The paper reports a pincer when ahead, and holding the edge when behind. Each is beside the "
            "opposite standing and the untrained policy, since a tactic should be commoner than in both."
        ),
        table(["Entry", "Policy", *cases], rows, labels=2),
        note(f"{summary['tactics_measure']} Each seed watches {rounds:,} rounds."),
    )


def _settings(summary: Summary) -> Markup:
    rows = [
        [
            entry["name"],
            entry["method"],
            ", ".join(f"{key} = {json.dumps(value)}" for key, value in entry["settings"].items()) or "none",
            *(f"{seconds / len(entry['seeds']):,.1f}" for seconds in entry["seconds"].values()),
        ]
        for entry in summary["entries"]
    ]
    columns = [
        "Entry",
        "Method",
        "Settings that are not the default",
        "Training, s a job",
        "Evaluation, s a job",
    ]
    software = [", ".join(map(" ".join, versions.items())) for versions in summary["versions"]]
    seeds = f"Seeds {summary['seeds'][0]} to {summary['seeds'][-1]}."
    times = "Times are processor seconds, and leave out work done before an interruption."
    return details(
        "Settings, times and versions",
        table(columns, rows, labels=3),
        note(f"{seeds} {times}"),
        *map(note, software),
    )


def _figure(estimate: Mapping[str, Any] | None, form: str = ".1f") -> str:
    return _MISSING if estimate is None else with_interval(Estimate(**estimate), form)


def _frequency(counted: Mapping[str, Any]) -> str:
    if not counted["share"]:
        return "no samples"
    return Markup("{}<br><small>{:,} samples</small>").format(
        _figure(counted["share"], ".1%"), counted["samples"]
    )


def _rounds(reach: Mapping[str, Any]) -> str:
    rounds, low, high = (
        "never" if reach[key] is None else f"{reach[key]:,.0f}" for key in ("rounds", "low", "high")
    )
    return rounds if reach["low"] is None else Markup("{} <small>{} to {}</small>").format(rounds, low, high)
