import jax
import numpy as np
import pytest

from counterplay.learn.device import Lane, compiled


def scaled_sum(scale, values):
    return {"sum": scale * values.sum()}


def test_compiled_code_is_kept_on_disk_and_a_damaged_file_is_mended(tmp_path, monkeypatch):
    monkeypatch.setenv("COUNTERPLAY_CACHE", str(tmp_path))
    values = np.arange(4, dtype=np.float32)
    assert compiled(scaled_sum)(2, values) == {"sum": 12}
    (file,) = tmp_path.glob("jax/*")
    file.write_bytes(file.read_bytes()[:100])
    assert compiled(scaled_sum)(2, values) == {"sum": 12}
    monkeypatch.setattr(jax.stages.Lowered, "compile", lambda *_: pytest.fail("compiled again"))
    assert compiled(scaled_sum)(2, values) == {"sum": 12}
    with pytest.raises(pytest.fail.Exception):
        compiled(scaled_sum)(3, values)


def test_lanes_are_apart_from_each_other_and_from_the_callers_jax():
    add, values = compiled(scaled_sum), np.random.default_rng(0).random(100_000, np.float32)
    usual = add(1, values)["sum"]
    with Lane(1).entered():
        other = add(1, values)["sum"]
    assert float(usual) == float(other)
    assert len({id(device.client) for device in (usual.device, other.device, jax.devices("cpu")[0])}) == 3
