"""Recording a battle in our engine, and telling the first side's jar what that side was told."""

import os
import subprocess
import zipfile
from pathlib import Path

import numba
import numpy as np
import pytest

from counterplay.robocode.export import export_team
from counterplay.tanks.bots.runtime import FOR_EVER
from counterplay.tanks.brain.pilot.driving import give_orders
from counterplay.tanks.engine import state
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.stepping import Stepper

# In the order of Replay.java.
STATUS = (
    *("round_number", "time", "others", "x", "y", "heading", "gun_heading", "radar_heading", "velocity"),
    *(
        "energy",
        "heat",
        "distance_left",
        "turn_left",
        "gun_left",
        "radar_left",
        "field_width",
        "field_height",
    ),
)
ORDERS = (
    *("distance_left", "turn_left", "gun_left", "radar_left", "speed_cap", "turn_cap", "gun_free_of_body"),
    *("radar_free_of_gun", "radar_free_of_body", "shot_power", "scans"),
)
DETAILS = ("bearing", "distance", "x", "y", "heading", "velocity", "energy", "power", "at_fault")
KINDS = (
    *("SCAN", "HIT_BY_BULLET", "HIT_WALL", "HIT_ROBOT", "BULLET_HIT", "BULLET_HIT_BULLET"),
    *("BULLET_MISSED", "ROBOT_DEATH"),
)
KIND_NAMES = {getattr(state, name): name for name in KINDS}


def line(*words):
    return "\t".join(map(str, words))


def numbers(record, names):
    return [float(record[name]) for name in names]


def told(tank, battle):
    """A turn as the game tells it: by priority, which is not the order in which things happened."""
    lines, blanks = [line("status", *numbers(tank, STATUS))], [0] * len(DETAILS)
    if not tank.alive:
        return [*lines, line("DEATH", "", *blanks), "end"]
    mates = [mate for mate in range(tank.tank_count) if tank.teammates >> mate & battle.living >> mate & 1]
    lines += [line("MESSAGE", f"tank ({mate})", *blanks) for mate in mates]
    for event in sorted(tank.events[: tank.event_count], key=lambda event: -int(event.kind)):
        if event.kind == state.SCAN and not tank.reads_bearings:
            event.bearing = np.arctan2(event.x - tank.x, event.y - tank.y) - tank.heading
        if event.kind != state.REPORT:
            lines.append(line(KIND_NAMES[event.kind], f"tank ({event.other})", *numbers(event, DETAILS)))
    return [*lines, *[line("WIN", "", *blanks)] * int(battle.decided), "go"]


@numba.njit
def ask_pilot(arenas, weights, number):
    arena = arenas[0]
    pilot, tank = arena.pilots[number], arena.battle.tanks[number]
    give_orders(pilot, tank, arena.networks[number], weights, arena.activations)


def record(team, opponents, rounds, turns):
    """For each tank of `team`: the lines that tell it its turns and the orders that it gave."""
    game = Stepper(Arenas([team, opponents], Conditions()), 0, rounds)
    twin, battle, tanks = Stepper(game.arenas.copy(), 0, rounds), game.arena.battle, range(len(team))
    twin.begin_round()
    for number in tanks:  # The jar's seed follows from where it starts.
        x, y = np.array(numbers(twin.arena.battle.tanks[number], "xy")).view(np.uint64).tolist()
        game.arena.programs[number].stream = game.arena.pilots[number].stream = (31 * x + y) % 2**64
    lines, orders = [[] for _ in tanks], [[] for _ in tanks]

    def copy_to_twin():
        twin.arenas.records.view(np.uint8)[:] = game.arenas.records.view(np.uint8)

    for _ in range(rounds):
        game.begin_round()
        for number in tanks:
            start = [0.0 if name in ORDERS else float(battle.tanks[number][name]) for name in STATUS]
            lines[number].append(line("status", *start))
        while True:
            living = [number for number in tanks if battle.tanks[number].alive]
            copy_to_twin()
            for number in living:
                if not isinstance(team[number], type) and not battle.decided:
                    ask_pilot(twin.arenas.records, twin.arenas.weights, number)
                orders[number].append(numbers(twin.arena.battle.tanks[number], ORDERS))
            if battle.decided or battle.time == turns:
                break
            # The same turn with the programs stopped shows the status before they give new orders.
            copy_to_twin()
            twin.arena.programs["handles"], twin.arena.programs["frames"]["wait"] = False, FOR_EVER
            twin.play_turn()
            game.play_turn()
            for number in living:
                lines[number] += told(twin.arena.battle.tanks[number], twin.arena.battle)
        for number in living:
            lines[number].append("end")
    return lines, orders


@pytest.fixture(scope="session")
def harness(install, tmp_path_factory):
    """The command that runs Replay.java."""
    folder = tmp_path_factory.mktemp("replay")
    install.compile([Path(__file__).with_name("Replay.java")], folder)
    class_path = os.pathsep.join(map(str, [folder, *install.jars]))
    return [install.java, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", class_path, "Replay"]


@pytest.fixture
def replay(harness, tmp_path):
    def orders_of_python_and_jar(team, opponents, rounds=2, turns=10_000):
        """A row for each turn of each tank."""
        jar, members = export_team(team, "test.Bot"), ["test.Bot"]
        if len(team) > 1:
            listed = zipfile.Path(jar, "test/Bot.team").read_text().splitlines()[0].partition("=")[2]
            members = [member.split()[0] for member in listed.split(",")]
        lines, orders = record(team, opponents, rounds, turns)
        files = [tmp_path / f"tank ({number})" for number in range(len(team))]
        for member, turns_told, file in zip(members, lines, files, strict=True):
            mates = [other.name for other in files if other != file]
            file.write_text("\n".join([line(member, file.name, *mates), *turns_told]))
        done = subprocess.run([*harness, jar, *files], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return np.concatenate(orders), np.concatenate([np.loadtxt(f"{file}.orders")[:, 1:] for file in files])

    return orders_of_python_and_jar
