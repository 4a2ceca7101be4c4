"""The section of a study's report on adapting to unseen opponents in a few rounds."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from counterplay.reports.figures import Curve, curve_panels
from counterplay.reports.page import Heading, note, paragraph, section, table
from counterplay.reports.study_cells import estimate_cell
from counterplay.reports.study_plots import Summary, curve_of


def gaps_section(summary: Summary) -> Markup:
    if not (gaps := summary["few_rounds"]):
        return Markup()
    plan, entries = summary["evaluation"], gaps["entries"]
    bounds = {
        "Specialists": gaps["specialists"]["share"],
        f"Best generalist ({gaps['generalist']['name']}, unadapted)": gaps["generalist"]["share"],
    }

    def row(name: str, stages: Sequence[Any], form: str = ".1%") -> list[str]:
        return [name, *(estimate_cell(stage, form) for stage in stages)]

    def curve(name: str, stages: Sequence[Mapping[str, Any]]) -> Curve:
        parts = {key: [stage[key] for stage in stages] for key in ("mean", "low", "high")}
        return curve_of(name, {"rounds": gaps["after"], **parts})

    rows: list[Any] = [Heading("Score share"), *(row(*bound) for bound in bounds.items())]
    rows += [row("The gap", gaps["gap"], "+.1%"), Heading("Part of the gap closed")]
    rows += [row(f"{one['name']}, by {one['adapts_by']}", one["closed"], "+.0%") for one in entries]
    rows.append(Heading("Share gained over its own unadapted play"))
    rows += [row(one["name"], one["gain"], "+.1%") for one in entries]
    curves = [curve(one["name"], one["share"]) for one in entries]
    curves += [curve(*bound) for bound in bounds.items()]
    return section(
        "Adapting to unseen opponents",
        paragraph(
            f"Each entry's last policy meets {', '.join(plan['unseen'])}, adapts on the first rounds of a "
            f"battle, and is scored on the next one. That is done in {plan['few_rounds']['battles']:,} "
            "battles for each opponent, number of rounds and seed. A specialist was trained on that one "
            "opponent alone."
        ),
        curve_panels({"Score share": curves}, "rounds of adapting", "share of all points", percent=True),
        table(["After", *(f"{rounds:,} round{'s' * (rounds > 1)}" for rounds in gaps["after"])], rows),
        note(
            "The best generalist is the entry without memory that does best unadapted. It and the "
            "specialists are scored on the same round of a battle as the entries, since an opponent may "
            "learn too. Small print gives 95% intervals over seeds."
        ),
    )
