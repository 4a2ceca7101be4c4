"""The sections of a study's report that test what the MWL-MAML paper reports."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from counterplay.reports.page import Heading, note, paragraph, section, strong, table
from counterplay.reports.study_cells import estimate_cell, frequency_cell, words_of
from counterplay.reports.study_plots import Summary, training_curves


def claims_section(summary: Summary) -> Markup:
    last = f"last {summary['periods']['converged']:,} periods"
    measures = {
        "score": "Mean score, fixed evaluation",
        "training_deviation": f"Standard deviation, {last}",
        "training_mean": f"Mean score again, {last} of training",
    }
    if not (rows := _verdicts(summary["claims"], measures)):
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


def aims_section(summary: Summary) -> Markup:
    measures = {
        "curve_mean": "Sooner: a higher mean score over all of training",
        "opponent_deviation": "More equal: a lower deviation across opponents",
        "worst_opponent_score": "More equal: a higher score on the worst opponent",
    }
    if not (rows := _verdicts(summary["aims"], measures)):
        return Markup()
    return section(
        "MWL-MAML's aims: to converge sooner, and to do more equally well across opponents",
        table(["Measure", "Against", "Ours", "Seeds", "Verdict"], rows, labels=2),
        note(
            "These have no claimed size, so one holds if its interval excludes zero on the claimed side. "
            "The mean over all of training is the area under the fixed evaluation's curve. The deviation is "
            "that of each seed's converged scores."
        ),
    )


def _verdicts(claims: Sequence[Mapping[str, Any]], measures: Mapping[str, str]) -> list[Any]:
    rows: list[Any] = []
    for name in dict.fromkeys(claim["entry"] for claim in claims):
        rows.append(Heading(name))
        rows += [
            [
                measures[claim["measure"]],
                claim["against"],
                *([f"{claim['claimed']:+.1%}"] if "claimed" in claim else []),
                estimate_cell(claim["measured"], "+.1%"),
                claim["seeds"],
                strong(claim["verdict"]),
            ]
            for claim in claims
            if claim["entry"] == name
        ]
    return rows


def periods_section(summary: Summary) -> Markup:
    periods, rounds = summary["periods"], words_of(summary).rounds
    if not periods["count"]:
        return Markup()
    last = f"last {periods['converged']:,} periods"
    rows = [
        [entry["name"], estimate_cell(entry["training_mean"]), estimate_cell(entry["training_deviation"])]
        for entry in summary["entries"]
    ]
    return section(
        f"The paper's own view: {periods['count']:,} periods of {periods['rounds']} training {rounds}",
        paragraph(
            f"These are scores in training {rounds}, which are not comparable between methods: the adaptive "
            f"method seeks out what is hard, and the meta-learners play many {rounds} before adapting."
        ),
        training_curves(summary),
        table(["Entry", f"Mean, {last}", f"Standard deviation over the {last}"], rows),
    )


def tactics_section(summary: Summary) -> Markup:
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
            *(frequency_cell(counts[tactic][standing]) for tactic, standing in cases.values()),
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
