import io
import sys

import pytest

from counterplay.cli import main


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-8"])
def test_commands_print_in_any_encoding(encoding, monkeypatch):
    printed = io.BytesIO()
    stream = io.TextIOWrapper(printed, encoding, write_through=True)
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, stream)
    assert main(["battle", "Walls", "Fire", "--rounds", "20"]) == 0
    assert main(["evaluate", "坦克\udcff"]) == 2
    with pytest.raises(SystemExit):
        main(["battle", "--help"])
    text = printed.getvalue().decode(encoding)
    assert ("+-" if encoding == "ascii" else "±") in text
    assert ("坦克\\udcff" if encoding == "utf-8" else "\\u5766\\u514b\\udcff") in text
    assert "\\u25" not in text, "a table's lines are drawn with plainer signs"
