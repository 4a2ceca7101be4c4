"""The settings of a training run, and the list of methods. Each field is also a flag and a TOML key."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from counterplay.core.errors import InputError, match_name
from counterplay.core.user_files import as_text, names_a_file
from counterplay.learn.state import State

# Named rather than imported, since importing a method loads JAX.
METHODS = {
    "ppo": "counterplay.learn.ppo:PPO",
    "maml": "counterplay.learn.maml:MAML",
    "e-maml": "counterplay.learn.e_maml:EMAML",
    "mwl-maml": "counterplay.learn.mwl_maml:MWLMAML",
    "adaptive": "counterplay.learn.adaptive:Adaptive",
}
_CHOICES = {
    "adapts_by": ("auto", "gradient", "ppo"),
    "baseline": ("fitted", "none"),
    "weighting": ("task", "trajectory"),
}

Model = TypeVar("Model", bound=BaseModel)


class Settings(BaseModel):
    """Frozen fields that are checked, and that refuse an unknown name. A method's `Options` derive from this.

    >>> class Options(Settings):
    ...     stay: int = 1
    >>> Options(stay="2").stay
    2
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class LearnSettings(Settings):
    """How a policy is trained.

    >>> LearnSettings(method="MAML", episodes=400).method
    'maml'
    """

    method: str = Field("ppo", description=f"The learning method: {', '.join(METHODS)}, or a .py file.")
    options: dict[str, JsonValue] = Field({})
    """The settings of a method in a file. They may also stand among the others."""
    episodes: int = Field(50_000, ge=1, le=10**10)
    """The budget: every episode played, for whatever purpose."""
    seed: int = Field(0, ge=0, lt=2**63)
    """The source of all randomness."""
    episodes_per_update: int = Field(100, ge=4, le=100_000)
    """Episodes that one update plays, over all its tasks and purposes."""
    tasks_per_update: int | None = Field(None, ge=1, le=10_000)
    """Tasks that one update plays. By default every lasting task, or 10 drawn afresh."""
    hidden_sizes: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field((64, 64), max_length=8)
    """Widths of the policy's hidden layers."""
    discount: float = Field(0.99, gt=0, le=1)
    """What a reward one step later is worth."""
    gae_lambda: float = Field(0.95, ge=0, le=1)
    """Advantages lean on the baseline at 0, and on the rewards that followed at 1."""
    clip: float = Field(0.2, gt=0, le=10)
    """How far an action's probability ratio may leave 1 and still be rewarded for it."""
    entropy_weight: float = Field(0.01, ge=0, le=10)
    """The bonus for keeping the policy random."""
    value_weight: float = Field(0.5, ge=0, le=100)
    """The weight of the critic's loss."""
    max_gradient_norm: float = Field(0.5, gt=0, le=1e6)
    """Longer gradients are shortened to this before Adam sees them."""
    final_rate_share: float = Field(0.1, ge=0, le=1)
    """The learning rate falls in a line to this share of its first value."""

    learning_rate: float = Field(1e-3, gt=0, le=1)
    """PPO: Adam's first learning rate."""
    epochs: int = Field(4, ge=1, le=100)
    """PPO: passes over each update's samples."""
    minibatch_size: int = Field(1024, ge=8, le=65_536)
    """PPO: samples in each Adam step."""
    overlap: bool = False
    """PPO: learn from each update's episodes while the next ones are played, so one update late."""

    adapt_share: float = Field(0.5, gt=0, lt=1)
    """Meta-learners: the share of a task's episodes that is played before adapting."""
    inner_step_size: float = Field(0.5, ge=0, le=1000)
    """Meta-learners: the size of the adaptation step."""
    inner_kl_limit: float | None = Field(0.02, gt=0, le=1000)
    """Meta-learners: an adaptation step that would change the policy by more (mean KL) is shortened."""
    inner_kl_per_sample: float | None = Field(None, gt=0, le=1000)
    """Meta-learners: a further limit for each sample that the step learns from, so that few move it less."""
    before_weight: float = Field(0.0, ge=0, le=100)
    """Meta-learners: the weight of also doing well before adapting, which puts those episodes to use."""
    first_order: bool = False
    """Meta-learners: leave out the second derivatives."""
    baseline: str = "fitted"
    """Meta-learners: fitted (to each batch, with standardised advantages) or none (plain returns)."""
    outer_learning_rate: float = Field(2e-3, gt=0, le=1)
    """Meta-learners: Adam's first learning rate."""
    outer_epochs: int = Field(2, ge=1, le=100)
    """Meta-learners: passes over each update's tasks."""
    outer_minibatches: int = Field(5, ge=1, le=10_000)
    """Meta-learners: Adam steps in a pass, each on its share of the tasks."""

    exploration_weight: float = Field(0.1, ge=0, le=100)
    """E-MAML: the weight of its extra term; 1 is unbiased, and noisy."""

    weighting: str = "task"
    """MWL-MAML: what has a weight: each task, or each trajectory of the adaptation step."""
    weight_step_size: float | None = Field(None, ge=0, le=10)
    """MWL-MAML: the typical change of a log weight. By default 0.03 for weights that last, else 0.3."""
    held_out_share: float = Field(0.2, gt=0, lt=1)
    """MWL-MAML: the share of a task's episodes that is spent on learning the weights."""
    look_ahead_step_size: float = Field(0.01, gt=0, le=1000)
    """MWL-MAML: the size of the plain gradient step after which task weights are judged."""

    bandit_draws: int = Field(10, ge=1, le=100_000)
    """Adaptive: how many times in an update the bandit picks a task."""
    bandit_exploration: float = Field(0.3, gt=0, le=1)
    """Adaptive: the share of the episodes that is spread evenly over the tasks, whatever it picks."""

    adapts_by: str = "auto"
    """How a study adapts the policy: by a gradient step or by ppo. auto is the method's own way."""

    @property
    def way_to_adapt(self) -> str:
        usual = "gradient" if self.method.endswith("maml") else "ppo"
        return usual if self.adapts_by == "auto" else self.adapts_by

    def is_spent(self, state: State) -> bool:
        return state.episodes >= self.episodes

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or not isinstance(options := given.get("options", {}), Mapping):
            return given
        if not names_a_file(str(given.get("method", ""))):
            if options:
                raise ValueError("only a method in a file of its own has options")
            return given
        aliases = [field.validation_alias for field in cls.model_fields.values()]
        known = {
            *cls.model_fields,
            *(name for one in aliases if isinstance(one, AliasChoices) for name in one.choices),
        }
        own = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in given.items()
            if name not in known
        }
        return {name: given[name] for name in given if name in known} | {"options": {**options, **own}}

    @field_validator("method", mode="before")
    @classmethod
    def _known_method(cls, given: Any) -> str:
        return method_named(given)

    @field_validator(*_CHOICES)
    @classmethod
    def _known_choice(cls, given: str, info: ValidationInfo) -> str:
        return match_name(given, _CHOICES[str(info.field_name)], str(info.field_name))


def method_named(given: Any, *others: str) -> str:
    given = as_text(given)
    return (
        given
        if isinstance(given, str) and names_a_file(given)
        else match_name(given, [*others, *METHODS], "method")
    )


def parse_settings(model: type[Model], values: Mapping[str, Any]) -> Model:
    """`model` made from `values`, or an InputError that names each setting at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = (_describe(fault, model) for fault in error.errors())
        raise InputError(f"Bad settings. {' '.join(faults)}") from None


def _describe(fault: Mapping[str, Any], model: type[BaseModel]) -> str:
    name, cause = (
        ".".join(map(str, fault["loc"])),
        fault["msg"].removeprefix("Value error, ").rstrip(".") + ".",
    )
    if fault["type"] == "extra_forbidden":
        nearest = difflib.get_close_matches(name, model.model_fields, n=1)
        cause = "no such setting." + "".join(f" Did you mean {known}?" for known in nearest)
    return f"{name} = {fault['input']!r}: {cause}" if name else cause
