import errno
import os
import shutil
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "battle Walls Fire --rounds 10000000 --replay kept.gif",
        "moles --player exp3 --adversary uniform --rounds 10 --plot kept.png",
        "study study/study.toml --out study/out",
        "train --out new",
    ],
)
def test_a_full_disk_is_named_and_changes_nothing(cli, study, tmp_path, monkeypatch, command):
    def full_disk(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def contents():
        return {
            path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.name != ".lock"
        }

    monkeypatch.chdir(tmp_path)
    shutil.copytree(study.parent, "study")
    for name in ("kept.gif", "kept.png"):
        Path(name).write_text("old")
    before = contents()
    monkeypatch.setattr(os, "fsync", full_disk)
    outcome = cli(*command.split())
    assert outcome.code == 2 and "No space left on device: '" in outcome.err
    assert contents() == before
