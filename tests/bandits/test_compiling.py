from pathlib import Path

import pytest

from counterplay.bandits import HistoryBandit
from counterplay.bandits.rounds import compile_rules
from counterplay.core import compiling


@pytest.mark.parametrize("module", ["history.model", "history.places", "weights", "rounds"])
def test_a_change_in_anything_a_learner_runs_leaves_its_cached_code_behind(module, monkeypatch):
    folder = Path(compile_rules(HistoryBandit._rules)._cache.cache_path).parent.name
    key_of, source_of = compiling.source_digest.__wrapped__, compiling._source_of
    assert folder == key_of(HistoryBandit.__module__)
    edited = f"counterplay.bandits.{module}"
    monkeypatch.setattr(compiling, "_source_of", lambda name: source_of(name) + "#" * (name == edited))
    assert folder != key_of(HistoryBandit.__module__)
