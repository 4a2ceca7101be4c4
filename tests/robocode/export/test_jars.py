import json
import re
import subprocess
import zipfile

import pytest

import counterplay
from counterplay import InputError


def test_a_jar_is_what_the_rumble_expects(install, cli, tmp_path):
    done = cli(
        "export", "surfer", "--name", "me.Wave", "--version", "2.1", "--out", tmp_path / "new", "--json"
    )
    assert json.loads(done.out) == {"jar": str(tmp_path / "new" / "me.Wave_2.1.jar")}
    with zipfile.ZipFile(tmp_path / "new" / "me.Wave_2.1.jar") as jar:
        files = {name: jar.read(name) for name in jar.namelist()}
    assert b"robot.classname=me.Wave\nrobot.version=2.1\n" in files["me/Wave.properties"]
    assert b"static void work_gun(" in files["me/wave_code/SurferBot.java"]
    classes = {name: code for name, code in files.items() if name.endswith(".class")}
    assert {re.sub(r"(\$\d+)?\.class", ".java", name) for name in classes} <= set(files)
    assert {int.from_bytes(code[6:8]) for code in classes.values()} == {52}  # Java 8
    forbidden = rb"java/(io/File|nio|net|lang/(Thread|reflect|invoke|Class\b)|util/concurrent)"
    assert not [name for name, code in classes.items() if re.search(forbidden, code)]


def test_a_team_wins_in_the_stock_game(install, tmp_path):
    counterplay.export("Surfer,Surfer", "me.Pair", out=tmp_path / "robots")
    (tmp_path / "robots" / "sample").symlink_to(install.robots / "sample")
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "robocode.properties").write_text("robocode.cpu.constant=10000000")
    battle = "robocode.battle.numRounds=2\nrobocode.battle.selectedRobots=sample.Fire,me.Pair 1.0"
    (tmp_path / "a.battle").write_text(battle)
    options = ["--add-opens=java.base/sun.net.www.protocol.jar=ALL-UNNAMED", "-Djava.security.manager=allow"]
    options += ["-XX:TieredStopAtLevel=1", "-Djava.awt.headless=true", f"-DWORKINGDIRECTORY={tmp_path}"]
    game = ["-cp", next(jar for jar in install.jars if jar.name == "robocode.jar"), "robocode.Robocode"]
    game += ["-nodisplay", "-nosound", "-battle", tmp_path / "a.battle", "-results", tmp_path / "results"]
    subprocess.run(
        [install.java, *options, *game], cwd=tmp_path, check=True, capture_output=True, timeout=120
    )
    [share] = re.findall(r"1st: me\.Pair 1\.0.*?\t\d+ \((\d+)%\)", (tmp_path / "results").read_text())
    assert int(share) > 80


def test_a_plain_robot_fights_the_very_round_of_the_games_own(install, tmp_path):
    """Tracker nests handlers, restarts its scan, and owes its hits to aim assist."""
    jar = counterplay.export("Tracker", "me.Tracker", out=tmp_path)
    ours, theirs = (counterplay.battle(bot, "Crazy", rounds=1, engine="robocode") for bot in (jar, "Tracker"))
    assert ours.sides[0].bullet_damage > 0
    assert (ours.turns, ours.sides[0].score) == (theirs.turns, theirs.sides[0].score)


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("self.set_gun(math.gamma(self.x))", "line 6: `gamma` has no Java form"),
        ("print({self: 1})", "line 6"),
    ],
)
def test_what_cannot_be_translated_is_refused_at_its_line(install, tmp_path, statement, complaint):
    source = (
        "import math\nfrom counterplay.tanks.bots import Robot\n\nclass Odd(Robot):\n    def on_scan(self):\n"
    )
    (tmp_path / "odd.py").write_text(f"{source}        {statement}\n")
    with pytest.raises(InputError, match=re.escape(f"Odd cannot be exported: odd.py, {complaint}")):
        counterplay.export(tmp_path / "odd.py", "me.Odd", out=tmp_path / "robots")
    assert not (tmp_path / "robots").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["Walls", "--name", "Walls"], "a package, a dot and a class"),
        (["Walls", "--name", "me.new"], "Java keyword"),
        (["Walls", "--name", "../me.Walls"], "cannot name a robot"),
        (["Walls", "--name", "robocode.Walls"], "no robot in the package robocode"),
        (["Walls", "--name", "me." + "W" * 33], "32 characters"),
        (["Walls", "--name", "me.Walls", "--version", "1 0"], "A version is"),
        (["Walls+Fire", "--name", "me.Walls"], "changes its team between rounds"),
        (["Walls", "--name", "me.Walls", "--out", __file__], "is a file"),
    ],
)
def test_bad_input_is_named(cli, arguments, complaint):
    done = cli("export", *arguments)
    assert done.code == 2
    assert complaint in done.err


def test_it_says_that_it_needs_a_jdk(install, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(InputError, match="needs a JDK"):
        counterplay.export("Walls", "me.Walls", out=tmp_path)
