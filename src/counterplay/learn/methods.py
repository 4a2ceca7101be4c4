"""Finding a method by its name, or in a user's file. Either loads JAX."""

import inspect
import pkgutil
from pathlib import Path
from typing import NamedTuple

from counterplay.core.errors import InputError
from counterplay.core.user_files import names_a_file, run_file
from counterplay.learn.learner import Learner
from counterplay.learn.settings import METHODS, LearnSettings, Settings, parse_settings


class Method(NamedTuple):
    learner: type[Learner]
    options: Settings
    digest: str | None  # of its code, if that is a user's


def find_method(settings: LearnSettings, path: str | Path | None = None) -> Method:
    """`path` is where the method's file now is, if not where the settings say."""
    if not names_a_file(settings.method):
        learner = pkgutil.resolve_name(METHODS[settings.method])
        return Method(learner, learner.Options(), None)
    file = run_file(path or settings.method, "method")
    learner = file.only_subclass(Learner, "counterplay.learn.Learner")
    if inspect.isabstract(learner):
        raise InputError(f"{learner.__name__} in {settings.method} must define `improve`.")
    if not (isinstance(learner.Options, type) and issubclass(learner.Options, Settings)):
        raise InputError(f"{learner.__name__}.Options must be a subclass of counterplay.learn.Settings.")
    if taken := sorted(learner.Options.model_fields.keys() & type(settings).model_fields.keys()):
        raise InputError(
            f"{learner.__name__}.Options cannot have {taken[0]}, which is a setting of every method."
        )
    return Method(learner, parse_settings(learner.Options, settings.options), file.digest())
