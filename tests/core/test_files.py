import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from counterplay.core.files import is_draft, write_atomically

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and signals")

KILLED_WHILE_WRITING = """
import os, signal, sys
from counterplay.core.files import write_atomically
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
write_atomically(sys.argv[1], "a longer text, never finished")
"""


def test_the_next_write_removes_a_killed_writers_draft_and_keeps_permissions(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, "old")
    path.chmod(0o600)
    for _ in range(2):
        assert (
            subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, path]).returncode == -signal.SIGKILL
        )
    assert path.read_text() == "old" and sum(map(is_draft, tmp_path.iterdir())) == 1
    write_atomically(path, "new")
    assert list(tmp_path.iterdir()) == [path]
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)


def test_writers_of_one_path_neither_fail_nor_mix(tmp_path):
    contents = [bytes([number]) * 5000 * number for number in range(1, 5)]

    def write_and_read(content):
        write_atomically(tmp_path / "file", content)
        return (tmp_path / "file").read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, contents * 100)) <= set(contents)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_link_is_followed_and_the_longest_name_works(tmp_path):
    (tmp_path / "link").symlink_to("n" * 255)
    write_atomically(tmp_path / "link", "text")
    assert (tmp_path / "link").is_symlink() and (tmp_path / ("n" * 255)).read_text() == "text"


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_an_ordinary_file_is_replaced(tmp_path, make):
    make(tmp_path / "other")
    with pytest.raises(OSError, match=r"Not an ordinary file.*other"):
        write_atomically(tmp_path / "other", "text")
    assert [path.is_file() for path in tmp_path.iterdir()] == [False]


def test_text_may_quote_a_name_that_is_not_unicode(tmp_path):
    write_atomically(tmp_path / "file", "caf\udce9")
    assert (tmp_path / "file").read_text() == r"caf\udce9"


def test_writing_needs_no_locks(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    write_atomically(tmp_path / "file", "text")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["text"]
