"""Checking a battle log against the rules, from the log alone."""

import numpy as np

from counterplay.tanks.engine.state import ENDED_AT_BULLET, ENDED_AT_TANK, ENDED_AT_WALL


def assert_follows_the_rules(log):
    def frame(shot, turn):
        return log.states[log.round_starts[shot["round"]] + turn]

    def place(shot, turn):
        origin = frame(shot, shot["fired"] - 1)[shot["owner"]]
        flown = (20 - 3 * max(shot["power"], 0.1)) * (turn - shot["fired"] + 1)
        return np.array(
            [origin["x"] + flown * np.sin(shot["heading"]), origin["y"] + flown * np.cos(shot["heading"])]
        ).T

    def room(shot, turn):
        return min(*place(shot, turn), *((log.width, log.height) - place(shot, turn)))

    for number, shot in enumerate(log.shots):
        end = shot["ended"]
        if shot["fate"] == ENDED_AT_TANK:
            victim = frame(shot, end - 1)[shot["victim"]]
            gaps = np.abs(place(shot, np.linspace(end - 1, end, 200)) - (victim["x"], victim["y"]))
            stale_box = 8 * (victim["velocity"] == 0)  # After a ram, its box may be a step ahead.
            assert gaps.max(axis=1).min() < 18.1 + stale_box
        elif shot["fate"] == ENDED_AT_WALL:
            assert room(shot, end) <= 3 < room(shot, end - 1)
        elif shot["fate"] == ENDED_AT_BULLET:
            other = log.shots[shot["victim"]]
            assert (other["victim"], other["ended"], other["round"]) == (number, end, shot["round"])
            assert np.hypot(*(place(shot, end) - place(other, end))) < 60
    heated = np.diff(log.states["heat"], axis=0, prepend=np.nan) > 0
    heated[log.round_starts[:-1]] = False
    fired = zip(log.round_starts[log.shots["round"]] + log.shots["fired"], log.shots["owner"], strict=True)
    assert sorted(fired) == [*map(tuple, np.argwhere(heated))]
