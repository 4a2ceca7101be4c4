from importlib.metadata import version


def test_the_command_gives_the_installed_version(cli):
    assert cli("--version") == (0, f"counterplay {version('counterplay')}\n", "")
