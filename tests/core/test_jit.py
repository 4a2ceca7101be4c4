import numba
import numpy as np
import pytest

from counterplay.core import waiting
from counterplay.core.compiling import entry, keep_out_of_line, kernel, kernel_with, shared
from counterplay.core.jit import kernels


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COUNTERPLAY_CACHE", str(tmp_path))


@kernel
def scale(value, factor=2, shift=0):
    return value * factor + shift


@kernel
def quadruple(value):
    return scale(scale(value))


@kernel_with(allocates=True)
def say(value):
    print("value", value)


@shared
def store(values, value):
    if value < 0:
        raise ValueError("negative")
    values[0] = value


@shared
def untypable(values):
    values.no_such_method()


def call_shared(values, value):
    if value == 99:
        untypable(values)
    store(values, value)


def call_say(value):
    say(value)


def test_a_kernel_takes_defaults_and_keywords():
    assert entry(lambda value: (scale(value), scale(value, shift=1), scale(value, 3)))(5) == (10, 11, 15)


def test_plain_numba_can_call_a_kernel_that_calls_another():
    assert numba.njit(lambda value: quadruple(value))(3) == 12


@kernel
def last_of(unused, values):
    keep_out_of_line()
    return values[len(values) - 1]


def test_plain_numba_does_not_call_the_copy_of_a_kernel_that_a_root_has_reshaped():
    def call(unused, values):
        return last_of(unused, values)

    values = np.arange(5.0)
    assert (
        entry(lambda unused, values: last_of(unused, values))(values[:2], values)
        == numba.njit(call)(values[:2], values)
        == 4
    )


def test_a_kernel_is_compiled_once_whatever_its_callers_options_and_constants(monkeypatch):
    compiled, compile_kernel = [], kernels.compile_kernel
    monkeypatch.setattr(
        kernels, "compile_kernel", lambda *given: compiled.append(given[0]) or compile_kernel(*given)
    )
    leaf = kernel(lambda value: value + 1)
    fast = kernel_with(fastmath=True, forceinline=True)(lambda value: leaf(value))
    assert numba.njit(lambda value: leaf(value) + leaf(1) + fast(value))(0) == 4
    assert compiled == [leaf, fast]


def test_a_kernel_can_print_whether_compiled_or_loaded(capsys):
    entry(call_say)(1), entry(call_say)(2)
    assert capsys.readouterr().out == "value 1\nvalue 2\n"


def test_a_shared_kernel_is_compiled_once_reached_and_its_errors_come_through():
    values = np.zeros(1)
    for hits in (0, 1):
        compiled = entry(call_shared)
        compiled(values, 7 + hits)
        assert (values[0], len(compiled.stats.cache_hits)) == (7 + hits, hits)
    with pytest.raises(ValueError, match="negative"):
        compiled(values, -1)
    with pytest.raises(numba.TypingError, match="no_such_method"):
        compiled(values, 99)


def test_compiling_is_announced_and_loading_is_not(monkeypatch):
    notices = []
    monkeypatch.setattr(waiting, "_notice", lambda: notices.append(1) or waiting.nullcontext())
    for _ in range(2):
        entry(lambda value: quadruple(value))(1)
        assert len(notices) == 1
