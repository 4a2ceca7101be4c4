import os
import signal
import threading
import time
from contextlib import nullcontext

import numba
import pytest

from counterplay.core import caching, waiting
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


def left_unused(path, days):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (time.time() - days * 24 * 3600,) * 2)
    return path


def test_the_first_write_prunes_compiled_code_that_has_lain_unused_and_nothing_else(cache):
    old, recent = caching.UNUSED_DAYS + 1, caching.UNUSED_DAYS - 1
    stale = [f"kernels/{'a' * 16}/engine/step.nbc", f"kernels/{'b' * 16}/engine/step.nbi", f"jax/{'c' * 32}"]
    stale += [f"jars/{'f' * 16}/me.Sniper_1.0.jar"]
    foreign = [
        f"kernels/{'b' * 16}/engine/notes.txt",
        "kernels/mine/engine/step.nbc",
        "jax/model",
        "jars/x.jar",
    ]
    for name in stale:
        left_unused(cache / name, old)
    kept = [left_unused(cache / name, old) for name in foreign]
    kept += [left_unused(cache / f"kernels/{'d' * 16}/engine/step.nbc", recent)]
    kept += [read_lately := left_unused(cache / f"kernels/{'e' * 16}/engine/step.nbc", old)]
    os.utime(read_lately, (time.time(), read_lately.stat().st_mtime))
    assert not loads()
    assert [path for path in kept if not path.exists()] == []
    assert [name for name in (*stale, f"kernels/{'a' * 16}") if (cache / name).exists()] == []


def test_loading_counts_as_use_on_a_disk_that_notes_no_reads(cache):
    loads()
    (file,) = cache.rglob("*.nbc")
    left_unused(file, caching.UNUSED_DAYS + 1)
    assert loads()
    assert time.time() - file.stat().st_mtime < 24 * 3600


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
