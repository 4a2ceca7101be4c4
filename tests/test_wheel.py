import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_the_wheel_holds_every_file_that_is_not_python():
    """Unless told otherwise, Hatchling packs all of src/counterplay that .gitignore lets through."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert project["build-system"]["build-backend"] == "hatchling.build"
    assert "hatch" not in project["tool"]
    package = ROOT / "src" / "counterplay"
    files = [path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    assert {".typed", ".java", ".html", ".js", ".css", ".svg", ".toml"} <= {path.suffix for path in files}
    ignored = subprocess.run(["git", "check-ignore", "--no-index", *files], cwd=ROOT, capture_output=True)
    assert (ignored.returncode, ignored.stdout) == (1, b"")
