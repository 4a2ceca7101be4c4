"""How often a team shows the paper's two tactics: a pincer when ahead, and holding the edge when behind."""

import itertools
from collections.abc import Iterator
from typing import get_args

import numpy as np

from counterplay.study.results import Standing, Tactic, TacticCounts
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.match import BATTLE_ROUNDS
from counterplay.tanks.play.stepping import Stepper

OPPONENT = "Crazy"
SAMPLE_TURNS = 50
LAST_TURN = 1500
LEAD = 20.0
HANDICAP_ENERGY = 50.0
PINCER_RANGE = 400.0
EDGE_WIDTH = 100.0

MEASURE = (
    f"Positions are sampled every {SAMPLE_TURNS} turns, up to turn {LAST_TURN:,}, in rounds against "
    f"{OPPONENT}, with no gradient step. A trained team hardly ever falls behind, so in every second round "
    f"its tanks start with {HANDICAP_ENERGY:.0f} energy. A team is ahead or behind when its total energy is "
    f"at least {LEAD:.0f} above or below the enemy's. A pincer is a sample in which two of its tanks are "
    f"within {PINCER_RANGE:.0f} units of one enemy and at least 90° apart as it sees them, among the samples "
    f"with two of its tanks alive. Holding the edge is a tank within {EDGE_WIDTH:.0f} units of a wall, "
    "among all its living tanks in the samples."
)


def count_tactics(arenas: Arenas, seeds: np.ndarray) -> TacticCounts:
    """Watches side 0 for one round per seed; a battle uses the seed of its first round."""
    counts: TacticCounts = {tactic: dict.fromkeys(get_args(Standing), (0, 0)) for tactic in get_args(Tactic)}
    for tanks in _samples(arenas, seeds):
        ours, theirs = tanks[tanks["side"] == 0], tanks[tanks["side"] != 0]
        lead = ours["energy"].sum() - theirs["energy"].sum()
        if abs(lead) < LEAD:
            continue
        standing: Standing = "ahead" if lead > 0 else "behind"
        own_places, field = _places(ours), (tanks["field_width"][0], tanks["field_height"][0])
        seen: dict[Tactic, tuple[int, int]] = {
            "pincer": (is_pincer(own_places, _places(theirs)), len(ours) > 1),
            "edge": (count_at_edge(own_places, *field), len(ours)),
        }
        for tactic, (shown, possible) in seen.items():
            before = counts[tactic][standing]
            counts[tactic][standing] = (before[0] + shown, before[1] + possible)
    return counts


def is_pincer(ours: list[complex], theirs: list[complex]) -> bool:
    return any(
        max(abs(first - enemy), abs(second - enemy)) <= PINCER_RANGE
        and ((first - enemy) * (second - enemy).conjugate()).real <= 0
        for first, second in itertools.combinations(ours, 2)
        for enemy in theirs
    )


def count_at_edge(places: list[complex], width: float, height: float) -> int:
    gaps = (min(place.real, place.imag, width - place.real, height - place.imag) for place in places)
    return sum(bool(gap <= EDGE_WIDTH) for gap in gaps)


def _places(tanks: np.ndarray) -> list[complex]:
    return (tanks["x"] + 1j * tanks["y"]).tolist()


def _samples(arenas: Arenas, seeds: np.ndarray) -> Iterator[np.ndarray]:
    """The living tanks, every few turns."""
    for number, seed in enumerate(seeds.ravel()):
        if number % BATTLE_ROUNDS == 0:
            stepper = Stepper(arenas.copy(), seed, BATTLE_ROUNDS)
            battle = stepper.arena.battle
            tanks, decided = battle.tanks[: battle.tank_count], stepper.arenas.records["battle"]["decided"]
        stepper.begin_round()
        if number % 2:
            tanks["energy"][tanks["side"] == 0] = HANDICAP_ENERGY
            stepper.restart_drivers()
        for turn in range(1, LAST_TURN + 1):
            stepper.play_turn()
            if decided[0]:
                break
            if turn % SAMPLE_TURNS == 0:
                yield tanks[tanks["alive"]]
