"""Naming robots and finding the game. These need no Java."""

import zipfile

import pytest

from counterplay.robocode import install
from counterplay.robocode.robots import parse_real_side
from counterplay.training.entrants import parse_side

REAL = ("--engine", "robocode")


@pytest.fixture
def jar(tmp_path):
    def make(**entries):
        path = tmp_path / "Pack_1.0.JAR"
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in entries.items():
                archive.writestr(f"my/{name}.{'team' if 'team.' in text else 'properties'}", text)
        return path

    return make


def names(entrant):
    return [getattr(driver, "name", driver) for driver in parse_real_side(entrant, parse_side).teams[0]]


def test_a_jar_gives_its_only_robot(jar):
    path = jar(One="#Robot Properties\r\nrobot.classname = my.One\r\nrobot.version=1.0\r\n")
    assert names(path) == ["my.One 1.0"]
    assert names(f" {path}:2 , walls") == ["my.One 1.0", "my.One 1.0", *names("Walls")]


def test_a_jar_gives_its_team_unless_a_robot_is_named(jar):
    path = jar(One="robot.classname=my.One", Two="robot.classname=my.Two", Both="team.members=my.Two,my.One")
    assert names(path) == ["my.Two", "my.One"]
    assert names(f"{path}:MY.one:2") == ["my.One", "my.One"]


def test_bad_jars_are_explained(jar, cli, tmp_path):
    def complaint(side):
        outcome = cli("battle", side, "Walls", *REAL)
        assert outcome.code == 2
        return outcome.err

    assert "holds no robot" in complaint(jar())
    assert "not a class and a version" in complaint(jar(One="robot.classname=my.One,sample.Fire"))
    path = jar(One="robot.classname=my.One", Two="robot.classname=my.Two")
    assert f"Choose one, as in {path}:my.One" in complaint(path)
    assert "Did you mean my.Two?" in complaint(f"{path}:my.Twoo")
    path.write_text("not a zip")
    assert "Cannot read the robot jar" in complaint(path)
    assert "No such file" in complaint(tmp_path / "absent.jar")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("battle", "a.jar", "Walls"), "Add --engine robocode"),
        (("battle", "sample.Target", "Walls"), "Add --engine robocode"),
        (("battle", "Fire", "Walls", "--engine", "robocod"), "Did you mean robocode?"),
        (("battle", "Fire", "Walls", *REAL, "--rules", "paper"), "only classic rules"),
        (("battle", "Fire", "Walls", *REAL, "--rounds", 0), "number of rounds"),
        (("battle", "Fire", *REAL), "at least two sides"),
        (("battle", "Fire+Crazy", "Walls", *REAL), "only runs can take turns"),
        (("battle", "Fire", "Walls", *REAL, "--robocode", "nowhere"), "no libs/robocode.jar"),
        (("verify",), "--record"),
        (("verify", "--seed", 1), "Add --record"),
        (("verify", "--record", 0), "rounds to record"),
    ],
)
def test_bad_requests_are_refused(cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.code == 2
    assert message in outcome.err


def test_a_python_bot_is_not_passed_off_as_the_sample_of_its_name(cli, tmp_path):
    bot = tmp_path / "walls.py"
    bot.write_text("from counterplay.tanks.bots import Robot\nclass Walls(Robot): ...\n")
    assert "written in Python" in cli("battle", bot, "Fire", *REAL).err


def test_it_says_what_to_install(cli, monkeypatch, tmp_path):
    monkeypatch.delenv("ROBOCODE_HOME", raising=False)
    monkeypatch.setattr(install, "DEBIAN_JAR", tmp_path / "robocode.jar")
    assert "apt-get install robocode" in cli("battle", "Fire", "Walls", *REAL).err
    install.DEBIAN_JAR.touch()
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "apt-get install openjdk-17-jdk-headless" in cli("verify", "--record", 1).err
