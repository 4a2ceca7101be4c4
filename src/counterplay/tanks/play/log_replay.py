"""A logged round as plain data for a replay, in the form that recording.py gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from counterplay.tanks.engine import rules
from counterplay.tanks.engine.state import ENDED_AT_TANK
from counterplay.tanks.play.battle_log import STILL_FLYING, BattleLog
from counterplay.tanks.recording import FATES, MAX_TURNS, numbered


def record_log(
    log: BattleLog, side_names: Sequence[str], points: Sequence[np.ndarray], max_turns: int = MAX_TURNS
) -> dict[str, Any]:
    """`points` has a [turns + 1, sides] for each round. The one that passes `max_turns` is cut, and last."""
    rounds = []
    for number, its_points in enumerate(points):
        states = log.states[log.round_starts[number] : log.round_starts[number + 1]]
        standing = {side for side, state in zip(log.sides, states[-1], strict=True) if state["alive"]}
        shown = min(len(states) - 1, max_turns)
        rounds.append(
            {
                "title": f"Round {number + 1}",
                "turns": len(states) - 1,
                "winner": min(standing, default=None),
                "sides": [
                    {"name": name, "points": series[: shown + 1]}
                    for name, series in zip(numbered(side_names, "#"), its_points.T, strict=True)
                ],
                "tanks": _tanks(log, states[: shown + 1]),
                "bullets": [
                    _bullet(shot, states, shown)
                    for shot in log.shots[(log.shots["round"] == number) & (log.shots["fired"] <= shown)]
                ],
                "beliefs": [],
            }
        )
        if (max_turns := max_turns - shown) == 0:
            break
    return {"width": log.width, "height": log.height, "tank_size": rules.BOX, "rounds": rounds}


def _tanks(log: BattleLog, states: np.ndarray) -> list[dict[str, Any]]:
    # A Java robot's package and version would crowd the field.
    names = numbered([name.partition(" ")[0].rpartition(".")[2] for name in log.names])
    return [
        {
            "name": name,
            "side": side,
            **{field: series[field] for field in ("x", "y", "energy")},
            **{field: np.degrees(series[field]) for field in ("heading", "gun_heading", "radar_heading")},
            "alive": series["alive"] > 0,
            "shells": None,
        }
        for name, side, series in zip(names, log.sides, states.T, strict=True)
    ]


def _bullet(shot: np.void, states: np.ndarray, last_turn: int) -> dict[str, Any]:
    start, ends = int(shot["fired"]) - 1, STILL_FLYING < shot["ended"] <= last_turn
    end, origin = int(shot["ended"]) if ends else last_turn, states[start, shot["owner"]]
    flown = (end - start) * rules.bullet_speed(shot["power"])
    return {
        "owner": int(shot["owner"]),
        "power": float(shot["power"]),
        "turns": [start, end],
        "x": [float(origin["x"]), float(origin["x"] + flown * np.sin(shot["heading"]))],
        "y": [float(origin["y"]), float(origin["y"] + flown * np.cos(shot["heading"]))],
        "fate": FATES[int(shot["fate"])] if ends else None,
        "victim": int(shot["victim"]) if ends and shot["fate"] == ENDED_AT_TANK else None,
    }
