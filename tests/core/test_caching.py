import os
import signal
import threading
from contextlib import nullcontext

import numba
import pytest

from counterplay.core import waiting
from counterplay.core.compiling import callback, entry
from counterplay.core.jit.roots import compiler_lock


def double(value):
    return 2 * value


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COUNTERPLAY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def loads():
    """Whether a fresh start finds `double` on disk."""
    compiled = entry(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: content[:2000] + bytes([content[2000] ^ 1]) + content[2001:],
    ],
    ids=["empty", "cut", "zeros", "one bit"],
)
def test_a_damaged_file_is_compiled_again_and_mended(cache, damage):
    assert [loads(), loads()] == [False, True]
    (file,) = (path for path in cache.rglob("*") if path.is_file())
    file.write_bytes(damage(file.read_bytes()))
    assert [loads(), loads()] == [False, True]


def test_nothing_is_cached_where_our_folder_cannot_be_made(cache):
    cache.touch()
    assert [loads(), loads()] == [False, False]


def test_each_signature_has_its_own_code(cache):
    assert (entry(double)(1), entry(double)(0.25), entry(double)(1)) == (2, 0.5, 2)
    assert len(list(cache.rglob("*.nbc"))) == 2


def test_numbas_own_cache_folder_is_never_touched(cache, monkeypatch):
    seen = []
    monkeypatch.setattr(waiting, "_notice", lambda: nullcontext(seen.append(numba.config.CACHE_DIR)))
    before = numba.config.CACHE_DIR
    compiled = [callback(double, numba.int64(numba.int64), __name__) for _ in range(2)]
    assert [(one.ctypes(4), one.cache_hits) for one in compiled] == [(8, 0), (8, 1)]
    assert seen == [before]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_while_another_thread_compiles_can_compile(cache):
    holding = threading.Event()

    def hold():
        with compiler_lock:
            holding.set()
            threading.Event().wait(0.2)

    threading.Thread(target=hold).start()
    holding.wait()
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(entry(double)(21))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 42
