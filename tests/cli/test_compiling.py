import io
import sys

from counterplay import cli as commands
from counterplay.cli.display import progress_bar
from counterplay.core import waiting


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown_while_compiling(stream, monkeypatch):
    def main():
        with waiting.waiting_for_compiler(), waiting.waiting_for_compiler():
            print("{}")
        with progress_bar("Playing", 1), waiting.waiting_for_compiler():
            pass

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(waiting, "_notice", waiting.nullcontext)
    monkeypatch.setattr("counterplay.cli.play.main", main)
    monkeypatch.setattr(sys, "stderr", stream)
    assert commands.main(["play"]) == 0
    return stream.getvalue()


def test_a_terminal_is_told_of_compiling_on_standard_error_alone(capsys, monkeypatch):
    assert "Compiling, part 1." in shown_while_compiling(Terminal(), monkeypatch)
    assert capsys.readouterr().out == "{}\n"


def test_a_file_is_not_told(monkeypatch):
    assert shown_while_compiling(io.StringIO(), monkeypatch) == ""
