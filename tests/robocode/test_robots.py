"""Bad requests, and finding the game."""

import pytest

from counterplay.robocode import install as installs

REAL = ("--engine", "robocode")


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
        (("battle", "Fire", "Walls", *REAL, "--game-version", "1.10.3"), "its own version"),
        (("battle", "Fire", "Walls", *REAL, "--plain-python"), "cannot run Python"),
        (("verify",), "--record"),
        (("verify", "--seed", 1), "Add --record"),
        (("verify", "--record", 0), "rounds to record"),
    ],
)
def test_bad_requests_are_refused(install, cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.code == 2
    assert message in outcome.err


def test_it_says_what_to_install(cli, monkeypatch, tmp_path):
    monkeypatch.delenv("ROBOCODE_HOME", raising=False)
    monkeypatch.setattr(installs, "DEBIAN_JAR", tmp_path / "robocode.jar")
    assert "apt-get install robocode" in cli("battle", "Fire", "Walls", *REAL).err
    installs.DEBIAN_JAR.touch()
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "apt-get install openjdk-17-jdk-headless" in cli("verify", "--record", 1).err
