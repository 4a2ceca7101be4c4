"""Finding the game and a JDK, and compiling our Java against them."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from counterplay.core.caching import cache_root
from counterplay.core.errors import InputError
from counterplay.core.paths import user_path

DEBIAN_JAR = Path("/usr/share/java/robocode.jar")
DEBIAN_ROBOTS = Path("/usr/share/games/robocode/robots")
# Java 24 removed the security manager, which is the game's sandbox.
JDK_ADVICE = (
    "It needs a JDK from 17 to 23 (on Debian or Ubuntu: apt-get install openjdk-17-jdk-headless), "
    "on PATH or in JAVA_HOME."
)
_GAME_ADVICE = (
    "On Debian or Ubuntu: apt-get install robocode. "
    "Or install Robocode 1.9.3.9 and give its folder as --robocode or ROBOCODE_HOME."
)
_SOURCES = Path(__file__).with_name("java")

Location = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Install:
    jars: tuple[Path, ...]
    robots: Path
    java: Path
    javac: Path

    @property
    def version(self) -> str:
        for core in self.jars[0].parent.glob("robocode.core-*.jar"):
            return core.stem.removeprefix("robocode.core-")
        raise InputError(f"The Robocode in {self.jars[0].parent} has no robocode.core jar. {_GAME_ADVICE}")

    def compile(self, sources: list[Path], into: Path) -> None:
        class_path = os.pathsep.join(map(str, self.jars))
        options = ["-J-XX:TieredStopAtLevel=1", "--release", "17", "-nowarn", "-proc:none", "-cp", class_path]
        done = subprocess.run([self.javac, *options, "-d", into, *sources], capture_output=True, text=True)
        if done.returncode:
            raise InputError(f"{self.javac} cannot build for the real game. {JDK_ADVICE}\n{done.stderr}")

    def classes(self) -> Path:
        """The folder of our compiled Java, built on first use.

        The game runs from its host.zip: a folder on the class path gets a robot banned as soon as Java
        looks there for a service on its behalf.
        """
        sources = sorted(_SOURCES.glob("*/*.java"))
        folder = (
            cache_root() / "java" / hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]
        )
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                self.compile(sources, Path(scratch, "classes"))
                shutil.make_archive(f"{scratch}/classes/host", "zip", Path(scratch, "classes"), "host")
                try:
                    Path(scratch, "classes").rename(folder)
                except OSError:
                    if not folder.is_dir():  # Otherwise another process got there first.
                        raise
        return folder


def find_install(location: Location = None) -> Install:
    """The game in the folder `location`, or else in $ROBOCODE_HOME, or else from Debian's package."""
    if location := location or os.environ.get("ROBOCODE_HOME"):
        home = user_path(location).resolve()
        if not (home / "libs" / "robocode.jar").is_file():
            raise InputError(
                f"{location} is not a Robocode install: it has no libs/robocode.jar. {_GAME_ADVICE}"
            )
        jars, robots = tuple(sorted(home.glob("libs/*.jar"))), home / "robots"
    elif DEBIAN_JAR.is_file():
        jars, robots = (DEBIAN_JAR,), DEBIAN_ROBOTS
    else:
        raise InputError(f"The real game is not installed. {_GAME_ADVICE}")
    java_home = os.environ.get("JAVA_HOME")
    javac = shutil.which("javac", path=Path(java_home, "bin") if java_home else None)
    java = javac and shutil.which("java", path=Path(javac).resolve().parent)
    if not javac or not java:
        place = f"in JAVA_HOME ({java_home})" if java_home else "on PATH"
        raise InputError(f"There is no javac {place} to build for Robocode. {JDK_ADVICE}")
    return Install(jars, robots, Path(java), Path(javac))
