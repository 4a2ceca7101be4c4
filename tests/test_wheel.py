import ast
import importlib.metadata
import re
import subprocess
import sys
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


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [lines for extra, lines in project["optional-dependencies"].items() if extra != "dev"]
    declared = {
        re.split("[>=<]", line)[0].lower() for lines in (project["dependencies"], *extras) for line in lines
    }
    imported = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module] if isinstance(node, ast.ImportFrom) else [one.name for one in node.names]
                )
                imported |= {name.partition(".")[0] for name in names}
    homes = importlib.metadata.packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"counterplay"}
    assert {"numba", "llvmlite"} <= libraries
    assert {name for name in libraries if homes.get(name, [name])[0].lower() not in declared} == set()
