"""A study's report page, from the plain data of its summary."""

import json
from pathlib import Path
from typing import Any

from markupsafe import Markup

from counterplay.reports.figures import curve_panels
from counterplay.reports.page import (
    Heading,
    details,
    facts,
    grid,
    note,
    paragraph,
    section,
    strong,
    table,
    write_page,
)
from counterplay.reports.study_cells import MISSING, estimate_cell, rounds_cell, words_of
from counterplay.reports.study_gaps import gaps_section
from counterplay.reports.study_paper import aims_section, claims_section, periods_section, tactics_section
from counterplay.reports.study_plots import (
    Summary,
    critical_difference,
    curve_of,
    entry_curves,
    learning_curves,
)

CURVES_FILE, RANKS_FILE = "learning-curves.png", "critical-difference.png"
_MOST_PAIRS_SHOWN = 15


def write_study_report(summary: Summary, folder: Path) -> Path:
    """Writes report.html, and beside it the two main figures as PNG files."""
    for name in (CURVES_FILE, RANKS_FILE):
        (folder / name).unlink(missing_ok=True)  # This summary may be too small to have one.
    blocks = _failures(summary)
    if summary["entries"]:
        blocks += [
            _headline(summary),
            gaps_section(summary),
            _results(summary),
            _learning(summary, folder / CURVES_FILE),
            _tests(summary, folder / RANKS_FILE),
            claims_section(summary),
            aims_section(summary),
            periods_section(summary),
            _opponents(summary),
            _task_weights(summary),
            tactics_section(summary),
            _settings(summary),
        ]
    game = summary["game"]
    subtitle = (
        summary["tasks"]
        or f"{game['team_size']}v{game['team_size']} on {game['field']}, {game['rules']} rules"
    )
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
        "Its score": estimate_cell(best["score"]),
        f"Training {words_of(summary).rounds} in a job": f"{summary['rounds']:,}",
        "Seeds": len(summary["seeds"]),
    }
    return facts(figures) + paragraph(strong(summary["tests"]["statement"]))


def _results(summary: Summary) -> Markup:
    plan, entries = summary["evaluation"], summary["entries"]
    words, has_shares = words_of(summary), not summary["tasks"]
    late = "; ".join(f"{rounds:,}" for rounds in summary["converged_checkpoints"])
    main = [
        [
            entry["name"],
            len(entry["seeds"]),
            estimate_cell(entry["score"]),
            estimate_cell(entry["interquartile_mean"]),
            MISSING if entry["seed_deviation"] is None else f"{entry['seed_deviation']:.1f}",
            estimate_cell(entry["worst_opponent_score"]),
            *[estimate_cell(entry["score_share"], ".1%")] * has_shares,
        ]
        for entry in entries
    ]
    adapting = [
        [
            *(entry[key] for key in ("name", "adapts_by", "credited")),
            *(estimate_cell(entry[key]) for key in ("unadapted_score", "adapted_score")),
            estimate_cell(entry["adaptation_gain"], "+.1f"),
        ]
        for entry in entries
    ]
    return section(
        "Results on the fixed evaluation",
        paragraph(
            "The score is the paper's: survival plus bullet damage, per round. " * has_shares
            + "The score is the mean return of an episode. " * (not has_shares)
            + f"At each checkpoint every entry plays the same {words.battles}, {plan['battles']:,} for each "
            f"{words.opponent}: {plan['adapt_rounds']} {words.rounds} to adapt in, then "
            f"{plan['scored_rounds']} that are scored. The converged mean is over the checkpoints at {late} "
            f"{words.rounds}. The interquartile mean is of the middle half of all seeds' converged scores on "
            f"each {words.opponent}. Small print gives 95% intervals over seeds; its own is a stratified "
            "bootstrap, which needs 6."
        ),
        table(
            [
                "Entry",
                "Seeds",
                "Converged mean",
                "Interquartile mean",
                "Standard deviation across seeds",
                f"Worst {words.opponent}",
                *["Score share"] * has_shares,
            ],
            main,
        ),
        table(["Entry", "Adapts by", "Credited", "Unadapted", "Adapted", "Gain"], adapting, labels=3),
        note(
            f"The scored {words.rounds} are also played unadapted: with the stored weights and no memory. "
            "Each seed is credited with whichever did better on the entry's other seeds, so that the choice "
            f"is not made on the {words.battles} reported. The worst {words.opponent} is each seed's own."
        ),
    )


def _learning(summary: Summary, path: Path) -> Markup:
    entries, rounds = summary["entries"], words_of(summary).rounds
    columns = [
        "Entry",
        *(f"{rounds.title()} to {reach['target']:g}" for reach in entries[0]["rounds_to_reach"]),
    ]
    rows = [[entry["name"], *map(rounds_cell, entry["rounds_to_reach"])] for entry in entries]
    if len(entries) > 1:
        columns += ["Best other method's final score", f"{rounds.title()} to it"]
        for row, best in zip(rows, (entry["rounds_to_best_other"] for entry in entries), strict=True):
            row += [f"{best['target']:.1f} ({best['entry']})", rounds_cell(best)]
    gains = {"Gain from adapting": entry_curves(summary, "adaptation_gain")}
    title, panels = (
        "The gain from adapting",
        [curve_panels(gains, f"training {rounds}", "adapted less unadapted", log_x=True)],
    )
    if not summary["tasks"]:
        shares = {"Score share": entry_curves(summary, "score_share")}
        title = "Score share, and the gain from adapting"
        panels.insert(
            0, curve_panels(shares, "training rounds", "share of all points", percent=True, log_x=True)
        )
    return section(
        "Learning curves",
        learning_curves(summary, path),
        table(columns, rows),
        note(
            "Where the mean curve first reaches the score, on straight lines between checkpoints, with a "
            f"bootstrap interval if there are 6 seeds or more. Adapting and held-out {rounds} count."
        ),
        details(title, grid(*panels)),
    )


def _tests(summary: Summary, path: Path) -> Markup:
    tests, title = summary["tests"], "Which differences are real"
    if not tests["pairs"]:
        return section(title, paragraph(tests["statement"]))
    friedman = "Friedman's test needs three entries, so Wilcoxon's test stands alone."
    if tests["friedman"]:
        friedman = "Friedman's test gives χ² = {statistic:.2f}, p = {p:.2g} by permutation.".format(
            **tests["friedman"]
        )
    left_out = [entry["name"] for entry in summary["entries"] if not entry["ranked"]]
    rows = [
        [
            f"{pair['first']} against {pair['second']}",
            estimate_cell(pair["difference"], "+.1f"),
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


def _opponents(summary: Summary) -> Markup:
    plan, entries, rows = summary["evaluation"], summary["entries"], list[Any]()
    opponent = words_of(summary).opponent
    seen = (
        "Seen in training" if plan["all_trained_on"] else "Scored (not every entry trained on all of these)"
    )
    for heading, names, prefix in ((seen, plan["opponents"], ""), ("Unseen", plan["unseen"], "unseen_")):
        if names:
            rows += [Heading(heading)] * (not summary["tasks"])
            rows += [
                [name, *(estimate_cell(entry["opponents"][name]) for entry in entries)] for name in names
            ]
            rows.append([strong("Mean"), *(estimate_cell(entry[f"{prefix}score"]) for entry in entries)])
            shares = (estimate_cell(entry[f"{prefix}score_share"], ".1%") for entry in entries)
            rows += [[strong("Score share"), *shares]] * (not summary["tasks"])
    return section(
        f"Converged score for each {opponent}",
        table([opponent.title(), *(entry["name"] for entry in entries)], rows),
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
        curve_panels(panels, f"training {words_of(summary).rounds}", "share of the weight", percent=True),
        note("MWL-MAML's weight on each task's meta-gradient, or adaptive's chance of playing it."),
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
