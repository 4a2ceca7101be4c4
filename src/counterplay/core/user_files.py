"""Running a user's Python file: a bot, a method, a reward or a family of tasks."""

import ast
import hashlib
import importlib
import linecache
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from counterplay.core.errors import InputError
from counterplay.core.paths import user_path

loading = threading.RLock()


class UserFile(NamedTuple):
    path: Path
    module: ModuleType
    imports: list[Path]  # The files beside it, or in packages beside it, that it imported.

    def only_subclass(self, base: type, public_name: str) -> Any:
        """The one that the file defines, not counting those that it builds on."""
        own = {
            value
            for value in vars(self.module).values()
            if isinstance(value, type)
            and issubclass(value, base)
            and value.__module__ == self.module.__name__
        }
        finished = [kind for kind in own if not kind.__subclasses__()]
        if len(finished) != 1:
            raise InputError(
                f"{self.path} must define one subclass of {public_name}, and defines {len(finished)}."
            )
        return finished[0]

    def digest(self) -> str:
        """Of its code and that of its imports, whatever their comments and layout."""
        sources = (path.read_bytes() for path in (self.path, *self.imports) if path.suffix == ".py")
        return hashlib.sha256(ascii([ast.unparse(ast.parse(one)) for one in sources]).encode()).hexdigest()[
            :16
        ]


def names_a_file(name: str) -> bool:
    return name.strip().lower().endswith(".py")


def as_text(given: Any) -> Any:
    """For a setting that may be a path. Anything else is left to be refused."""
    given = os.fspath(given) if isinstance(given, os.PathLike) else given
    return os.path.normpath(given.strip()) if isinstance(given, str) and names_a_file(given) else given


def run_file(given: str | Path, kind: str) -> UserFile:
    """A file is read afresh each time, as are the files beside it that it imports."""
    path = user_path(given).resolve()
    if not path.is_file():
        raise InputError(f"There is no {kind} file {given}.")
    with loading, _importing_from(path.parent) as imports:
        module = _run(path, kind)
    return UserFile(path, module, sorted(imports))


@contextmanager
def _importing_from(folder: Path) -> Iterator[set[Path]]:
    """Modules found in `folder` are forgotten afterwards, so that edits count and bots do not share them.

    Their files are then in the set that it gave.
    """
    files: set[Path] = set()
    before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    # Bytecode files miss an edit that keeps the size and falls within the same second.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    for cached in [name for name in linecache.cache if Path(name).is_relative_to(folder)]:
        del linecache.cache[cached]
    try:
        yield files
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_bytecode
        for name in set(sys.modules) - before:
            top = name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            if top != "counterplay" and (file == folder / f"{top}.py" or file.is_relative_to(folder / top)):
                del sys.modules[name]
                files.add(file)


def _run(path: Path, kind: str) -> ModuleType:
    module = sys.modules[f"counterplay_{kind}"] = ModuleType(f"counterplay_{kind}")
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f" at line {lines[-1]}" if lines else ""
        raise InputError(
            f"The {kind} file {path} fails to load{place}: {type(error).__name__}: {error}"
        ) from None
    return module
