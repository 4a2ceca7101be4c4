"""A Python function as the translator reads it."""

import ast
import functools
import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

from counterplay.robocode.export.compiler.values import Untranslatable


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    tree: ast.FunctionDef
    signature: inspect.Signature
    scope: Mapping[str, Any]
    home: str  # the module whose Java class it goes into
    file: str = ""  # empty if the code names its own lines, with statements such as `("bot.py, line 3",)`

    @classmethod
    def from_text(cls, text: str, scope: Mapping[str, Any], home: str) -> "Source":
        tree = next(node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef))
        parameters = [
            inspect.Parameter(each.arg, inspect.Parameter.POSITIONAL_ONLY) for each in tree.args.args
        ]
        return cls(tree.name, tree, inspect.Signature(parameters), scope, home)


@functools.cache
def source_of(function: Any) -> Source:
    function = getattr(function, "py_func", function)
    library = (getattr(function, "__module__", None) or "").partition(".")[0]
    if not isinstance(function, FunctionType) or library in ("numpy", "numba", *sys.stdlib_module_names):
        raise Untranslatable(f"`{getattr(function, '__name__', function)}` has no Java form")
    lines, first_line = inspect.getsourcelines(function)
    opening = "if True:\n" if lines[0][0].isspace() else "\n"
    module = ast.increment_lineno(ast.parse(opening + "".join(lines)), first_line - 2)
    tree = next(node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    file = Path(function.__code__.co_filename).name
    return Source(function.__name__, tree, inspect.signature(function), scope, function.__module__, file)
