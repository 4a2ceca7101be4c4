"""Compiling translated tanks, and packing them as the game's own packager would."""

import hashlib
import io
import os
import re
import subprocess
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from counterplay.core.caching import cache_root, note_use, prune
from counterplay.core.errors import InputError
from counterplay.core.files import write_atomically
from counterplay.robocode.export.compiler.values import JAVA_KEYWORDS
from counterplay.robocode.export.drivers import JavaBot, JavaDriver, JavaPilot
from counterplay.robocode.install import Install, Location, find_install
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.play.arena import Driver

_HAND_WRITTEN = Path(__file__).with_name("java")
_OLDEST_GAME = "1.9.3.9"
_LONGEST_NAME = 32  # The game's limit, for a package and for a class.


def export_team(
    drivers: Sequence[Driver], name: str, version: str = "1.0", robocode: Location = None
) -> Path:
    """The jar, in the cache, of a robot if there is one driver and otherwise of a team."""
    name, version = checked_name(name), checked_version(version)
    install = find_install(robocode)
    files = _sources(drivers, name, version)
    digest = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:16]
    jar = cache_root() / "jars" / digest / f"{name}_{version}.jar"
    note_use(jar)
    if not jar.is_file():
        prune(cache_root())
        content = _packed(files | _compiled(files, install))
        jar.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(jar, content)
    return jar


def checked_name(given: str) -> str:
    name = given.strip()
    package, _, short = name.rpartition(".")
    is_java = re.fullmatch(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", name, re.ASCII)
    if not is_java or JAVA_KEYWORDS.intersection(name.split(".")):
        raise InputError(
            f"{given!r:.200} cannot name a robot. Write a package, a dot and a class, such as me.Sniper, "
            "each of letters, digits and underscores, and none a Java keyword."
        )
    if name.lower().startswith(("robocode.", "net.sf.robocode.", "java.", "javax.")):
        raise InputError(f"The game allows no robot in the package {package}. Use your initials instead.")
    if max(len(package), len(short)) > _LONGEST_NAME:
        raise InputError(f"The game allows {_LONGEST_NAME} characters for a package and as many for a class.")
    return name


def checked_version(given: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,15}", version := str(given).strip()):
        raise InputError(
            f"A version is up to 16 letters, digits, dots and dashes, such as 1.0, unlike {given!r:.80}."
        )
    return version


def _translated(driver: Driver) -> JavaDriver:
    if isinstance(driver, Policy):
        return JavaPilot(driver)
    if not isinstance(driver, type):
        raise InputError("Only bots and trained runs can be exported.")
    return JavaBot(driver)


def _sources(drivers: Sequence[Driver], name: str, version: str) -> dict[str, bytes]:
    """Each different driver is a robot class, with its code in a package of its own."""
    distinct = list(dict.fromkeys(drivers))
    classes = dict.fromkeys(distinct, name)
    if len(drivers) > 1:
        package, _, short = name.rpartition(".")
        stem = f"{package}.{short[: _LONGEST_NAME - 6]}Tank"
        classes = {driver: f"{stem}{number}" for number, driver in enumerate(distinct, 1)}
    team = [classes[driver] for driver in drivers]
    files: dict[str, str] = {}
    for driver, robot in classes.items():
        files |= _robot_files(_translated(driver), robot, version, team)
    if len(team) > 1:
        members = ",".join(f"{member} {version}" for member in team)
        files[f"{_path(name)}.team"] = _properties({"team.members": members, "team.version": version})
    return {path: text.encode() for path, text in files.items()}


def _robot_files(driver: JavaDriver, robot: str, version: str, team: list[str]) -> dict[str, str]:
    package, _, short = robot.rpartition(".")
    inner = f"{package}.{short.lower()}_code"
    needed = ("Py", "Packed", "Roster", "Shell", *driver.hand_written)
    classes = driver.classes(team) | {
        name: (_HAND_WRITTEN / f"{name}.java").read_text("utf-8") for name in needed
    }
    files = {
        f"{_path(inner)}/{name}.java": f"package {inner};\n\n{text.strip()}\n"
        for name, text in classes.items()
    }
    files[f"{_path(robot)}.java"] = (
        f"package {package};\n\npublic class {short} extends {inner}.{driver.hand_written[0]} {{}}\n"
    )
    files[f"{_path(robot)}.properties"] = _properties(
        {
            "robot.classname": robot,
            "robot.version": version,
            "robot.description": "Translated from Python by counterplay.",
            "robot.java.source.included": "true",
        }
    )
    return files


def _path(name: str) -> str:
    return name.replace(".", "/")


def _properties(settings: dict[str, str]) -> str:
    return "".join(
        f"{key}={value}\n" for key, value in {**settings, "robocode.version": _OLDEST_GAME}.items()
    )


def _compiled(files: dict[str, bytes], install: Install) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        sources = [path for path in files if path.endswith(".java")]
        for path in sources:
            Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, path).write_bytes(files[path])
        options = [
            "-J-XX:TieredStopAtLevel=1",
            "-J-XX:+UseSerialGC",
            "--release",
            "8",
            "-nowarn",
            "-proc:none",
        ]
        options += ["-encoding", "UTF-8", "-cp", os.pathsep.join(map(str, install.jars))]
        done = subprocess.run(
            [install.javac, *options, *sources], cwd=scratch, capture_output=True, text=True
        )
        if done.returncode:
            raise InputError(f"{install.javac} could not compile the robot:\n{done.stderr[:3000]}")
        found = Path(scratch).rglob("*.class")
        return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in found}


def _packed(files: dict[str, bytes]) -> bytes:
    """With no dates, so that the same robot is the same jar."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as jar:
        for path, data in [
            ("META-INF/MANIFEST.MF", b"Manifest-Version: 1.0\r\n\r\n"),
            *sorted(files.items()),
        ]:
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o644 << 16
            jar.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()
