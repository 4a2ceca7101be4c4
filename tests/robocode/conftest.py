import zipfile
from pathlib import Path

import pytest

from counterplay.core.errors import InputError
from counterplay.robocode.install import find_install


@pytest.fixture(scope="session")
def install():
    try:
        return find_install()
    except InputError as error:
        pytest.skip(f"real-game test: {error}")


@pytest.fixture(scope="session")
def guests(install, tmp_path_factory):
    """The folder of the robots from guest/, compiled."""
    folder = tmp_path_factory.mktemp("guests")
    install.compile([*Path(__file__).with_name("guest").glob("*.java")], folder)
    return folder / "guest"


@pytest.fixture
def make_jar(install, guests, tmp_path):
    """Packs robots from guest/ as the game's own packager does. `blanks` are replaced in their source."""

    def make(*names, team=None, **blanks):
        sources = [tmp_path / f"{name}.java" for name in names if blanks]
        for source in sources:
            text = (Path(__file__).with_name("guest") / source.name).read_text()
            for blank, value in blanks.items():
                text = text.replace(blank, str(value))
            source.write_text(text)
        if blanks:
            install.compile(sources, tmp_path)
        classes = tmp_path / "guest" if blanks else guests
        jar = tmp_path / "my robots.jar"
        with zipfile.ZipFile(jar, "w") as archive:
            for name in names:
                archive.write(classes / f"{name}.class", f"guest/{name}.class")
                description = (
                    f"robot.classname=guest.{name}\r\nrobot.version=1.0\r\nrobocode.version=1.9.3.9\r\n"
                )
                archive.writestr(f"guest/{name}.properties", description)
            if team:
                archive.writestr(
                    "guest/Pair.team", f"team.members={team}\nteam.version=1.0\nrobocode.version=1.9.3.9"
                )
        return jar

    return make
