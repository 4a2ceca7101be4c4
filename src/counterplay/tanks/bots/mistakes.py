"""What is wrong with a bot however it is run, and what its author probably meant."""

import difflib
import dis
import inspect
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from types import CodeType
from typing import Any

from counterplay.tanks.bots.robot import EVENT_FIELDS, Robot
from counterplay.tanks.bots.runtime import HANDLERS

# Java's names, in snake case and less any `get_`, where they are not ours.
_JAVA_NAMES = {
    "on_scanned_robot": "on_scan",
    "on_message_received": "on_report",
    "(ahead|back)": "drive",
    "set_(ahead|back)": "set_drive",
    "fire(_bullet)?": "shoot",
    "set_fire(_bullet)?": "set_shot",
    "turn_(left|right)": "turn",
    "set_turn_(left|right)": "set_turn",
    "turn_(gun|radar)(_left|_right)?": r"swing_\1",
    "set_turn_(gun|radar)(_left|_right)?": r"set_\1",
    "set_max_velocity": "set_speed_cap",
    "set_max_turn_rate": "set_turn_cap",
    r"set_adjust_(gun|radar)_for_\w+": r"free_\1",
    "execute|do_nothing|wait_for": "wait",
    "scan": "rescan",
    "gun_heat": "heat",
    "round_num": "round_number",
    "battle_field_(width|height)": r"field_\1",
    "(distance|turn)_remaining": r"\1_left",
    "(gun|radar)_turn_remaining": r"\1_left",
}


class MistakeError(Exception):
    """As against code that is sound Python, and merely cannot be compiled."""


def is_ours(defined: Any) -> bool:
    return (defined.__module__ or "").startswith("counterplay.")


def suggestion(given: str, names: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(given, list(names), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def suggest_member(given: str, names: Iterable[str]) -> str:
    """A `suggestion` that knows what Java calls things."""
    name = re.sub("(?<=[a-z])(?=[A-Z])", "_", given).lower().removeprefix("get_").removesuffix("_radians")
    for java, ours in _JAVA_NAMES.items():
        if match := re.fullmatch(java, name):
            return f" Did you mean {match.expand(ours)}?"
    return suggestion(name, [known for known in names if known != given and not known.startswith("_")])


def routines_of(robot: type[Robot]) -> dict[int, tuple[str, bool]]:
    """By number, the name of each routine that the bot has, and whether it takes the event."""
    routines = {}
    for name, number in HANDLERS.items():
        if hasattr(robot, name):
            method, has_event = inspect.getattr_static(robot, name), name not in ("run", "on_death")
            count = len(inspect.signature(method).parameters) if inspect.isfunction(method) else 0
            if not 1 <= count <= 1 + has_event:
                raise SyntaxError(f"{name} must be a method written {name}(self{', event' * has_event}).")
            if inspect.isgeneratorfunction(method) or inspect.isasyncgenfunction(method):
                raise SyntaxError(f"{name} cannot `yield`. To let a turn pass, write `await self.wait()`.")
            routines[number] = name, count == 2
    return routines


def check_unused_methods(robot: type[Robot], used: Collection[Callable[..., Any]], compiles: bool) -> None:
    """A misspelt handler would otherwise be left out in silence.

    `used` is all that the compiler reached. If the bot does not compile, it may have missed some.
    """
    read = set() if compiles else names_in_methods(robot, "LOAD")
    for name, method in inspect.getmembers(robot, inspect.isfunction):
        if method in used or is_ours(method) or name in HANDLERS or name in read:
            continue
        hint = suggest_member(name, EVENT_FIELDS)
        if re.match("[oO]n[_A-Z]", name) and (hint or "getattr" not in read):
            raise SyntaxError(f"{name} is not a handler.{hint} The handlers: {', '.join(EVENT_FIELDS)}.")
        if not hasattr(robot, "run") and inspect.iscoroutinefunction(method) and "getattr" not in read:
            raise SyntaxError(f"{name} would never run. The main routine is `async def run(self)`.")


def may_gain(robot: type[Robot], name: str) -> bool:
    """Whether running the bot might give it, or its module, this name."""
    by_string = {"setattr", "vars", "__dict__", "globals"} & names_in_methods(robot, "LOAD")
    return bool(by_string) or hasattr(robot, "__getattr__") or name in names_in_methods(robot, "STORE")


def names_in_methods(robot: type[Robot], operation: str) -> set[str]:
    """The attributes and globals that its author's methods LOAD or STORE."""
    members = [member for owner in robot.__mro__ if not is_ours(owner) for member in vars(owner).values()]
    wanted = [f"{operation}_{kind}" for kind in ("ATTR", "METHOD", "GLOBAL")]
    return {
        step.argval
        for method in filter(inspect.isfunction, members)
        for code in _nested(inspect.unwrap(method).__code__)
        for step in dis.get_instructions(code)
        if step.opname in wanted
    }


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _nested(inner)
