"""A study's figures as the cells of a table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from markupsafe import Markup

from counterplay.core.intervals import Estimate
from counterplay.reports.page import with_interval

MISSING = "–"


class Words(NamedTuple):
    rounds: str
    opponent: str
    battles: str
    score: str


def words_of(summary: Mapping[str, Any]) -> Words:
    if summary.get("tasks"):
        return Words("episodes", "task", "trials", "mean return")
    return Words("rounds", "opponent", "battles", "the paper's score")


def estimate_cell(estimate: Mapping[str, Any] | None, form: str = ".1f") -> str:
    return MISSING if estimate is None else with_interval(Estimate(**estimate), form)


def frequency_cell(counted: Mapping[str, Any]) -> str:
    if not counted["share"]:
        return "no samples"
    return Markup("{} <small>{:,} samples</small>").format(
        estimate_cell(counted["share"], ".1%"), counted["samples"]
    )


def rounds_cell(reach: Mapping[str, Any]) -> str:
    rounds, low, high = (
        "never" if reach[key] is None else f"{reach[key]:,.0f}" for key in ("rounds", "low", "high")
    )
    return rounds if reach["low"] is None else Markup("{} <small>{} to {}</small>").format(rounds, low, high)
