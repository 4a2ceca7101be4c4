"""What the game finds in a jar."""

import re
import zipfile

import pytest

from counterplay import InputError
from counterplay.robocode.jars import java_finder
from counterplay.training.entrants import parse_sides

GAME = "\nrobocode.version=1.9.3.9\n"


@pytest.fixture(scope="module")
def find(install):
    def names(name):
        with java_finder() as find_java:
            return [robot.name for robot in find_java(str(name))]

    return names


@pytest.fixture(scope="module")
def pack(guests, tmp_path_factory):
    """A jar of the named guests, each with its description, and of teams."""

    def make(name="Pack.JAR", team=None, **robots):
        path = tmp_path_factory.mktemp("jar") / name
        with zipfile.ZipFile(path, "w") as archive:
            for robot, text in robots.items():
                archive.write(guests / f"{robot}.class", f"guest/{robot}.class")
                archive.writestr(f"guest/{robot}.properties", text + GAME)
            if team:
                archive.writestr("guest/Pair.team", f"team.members={team}\nteam.version=2{GAME}")
        return path

    return make


SHOOTER, STUCK = (f"robot.classname=guest.{name}\nrobot.version=1.0" for name in ("Shooter", "Stuck"))


def test_a_jar_gives_its_team_unless_a_robot_is_named(find, pack):
    both = {"team": "guest.Stuck 1.0,guest.Shooter 1.0", "Shooter": SHOOTER, "Stuck": STUCK}
    assert find(pack(**both)) == ["guest.Stuck 1.0", "guest.Shooter 1.0"]
    assert find(f"{pack(**both)}:GUEST.shooter") == ["guest.Shooter 1.0"]
    assert find(pack("guest.Stuck_1.0.jar", **both)) == ["guest.Stuck 1.0"]


def test_stale_descriptions_are_forgiven_as_the_game_forgives_them(find, pack):
    assert find(pack(team="old.Gone 0.1,old.Gone 0.1", Shooter=SHOOTER)) == ["guest.Shooter 1.0"]
    assert (
        find(pack(team="guest.Shooter 0.9,guest.Shooter 0.9", Shooter=SHOOTER)) == ["guest.Shooter 1.0"] * 2
    )
    assert find(pack(Shooter="robot.classname=old.Name\nrobot.version=1.0")) == ["guest.Shooter 1.0"]
    assert find(pack(Shooter="robot.classname : guest.\\\n  Shooter\nrobot.version=1\\u00e9\\!")) == [
        "guest.Shooter 1é!"
    ]


def test_bad_jars_are_explained(find, pack, tmp_path):
    two, text = pack(Shooter=SHOOTER, Stuck=STUCK), tmp_path / "text.jar"
    text.write_text("not a zip")
    for name, message in [
        (pack(), "holds no robot"),
        (two, f"Choose one, as in {two}:guest.S"),
        (f"{two}:guest.Stuk", "Did you mean guest.Stuck?"),
        (text, "Cannot read the robot jar"),
        (tmp_path / "absent.jar", "No such file"),
    ]:
        with pytest.raises(InputError, match=re.escape(message)):
            find(name)


def test_java_robots_are_counted_and_joined_like_any_others(install, pack):
    [side] = parse_sides([f" {pack(Shooter=SHOOTER)}:guest.Shooter:2 , sample.Target"], "robocode")
    assert [robot.name for robot in side.teams[0]] == ["guest.Shooter 1.0"] * 2 + ["sample.Target"]


def test_two_jars_with_one_robot_are_refused(install, pack):
    one, other = (pack(Shooter=SHOOTER, Stuck=STUCK) for _ in range(2))
    with pytest.raises(InputError, match="cannot tell them apart"):
        parse_sides([f"{one}:guest.Shooter", f"{other}:guest.Stuck"], "robocode")
