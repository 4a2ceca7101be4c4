"""The `counterplay` command. Each subcommand is the `main` of the module with its name."""

import importlib
import os
import sys
from collections.abc import Sequence

import counterplay
from counterplay.cli.streams import tolerate_any_encoding
from counterplay.core.errors import InputError, match_name
from counterplay.core.waiting import announce_compiling

COMMANDS = {
    "train": "Train a tank team and show how it does against each sample bot.",
    "battle": "Play bots and trained teams against each other.",
    "tournament": "Rank bots, runs and robot jars against each other.",
    "export": "Write a bot or a run as a stand-alone Robocode jar.",
    "evaluate": "Score a trained team on fresh seeds.",
    "study": "Compare training methods over many seeds, with statistics and a report.",
    "verify": "Check the engine against recordings of the real game.",
    "moles": "Compare bandit learners at whack-a-mole.",
    "play": "Play whack-a-mole against the learners in a browser.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    tolerate_any_encoding()
    given = list(sys.argv[1:] if arguments is None else arguments)
    if not given or given[0] in ("-h", "--help"):
        print(
            "usage: counterplay COMMAND [--help] | --version\n\nLearn to beat opponents that adapt to you.\n"
        )
        print("\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items()))
        return 0
    if given[0] == "--version":
        print("counterplay", counterplay.__version__)
        return 0
    try:
        status = _run(match_name(given[0], COMMANDS, "command"), given[1:])
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except MemoryError as error:
        print(f"counterplay: out of memory. {error}", file=sys.stderr)
        return 2
    except (InputError, OSError) as error:
        print(f"counterplay: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\ncounterplay: interrupted.", file=sys.stderr)
        return 130


def _run(command: str, arguments: list[str]) -> int:
    import tyro

    if sys.stderr.isatty():
        from counterplay.cli.compiling import Notice

        announce_compiling(Notice().showing)
    module = importlib.import_module(f"counterplay.cli.{command}")
    style = (tyro.conf.OmitArgPrefixes, tyro.conf.FlagCreatePairsOff)
    return tyro.cli(module.main, args=arguments, prog=f"counterplay {command}", config=style) or 0
