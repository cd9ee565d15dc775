"""The tables of settings in a job file, and the messages for a key that is wrong."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from ppidask.errors import InputError

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w .+-]{0,63}$")]
"""What a user may call an organism, a set of categories or a table of scores."""


class Section(BaseModel):
    """A table of a job file: frozen, with no unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _choice_in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[info.field_name or ""].annotation
        if get_origin(annotation) is not Literal or not isinstance(value, str):
            return value
        choices = {str(choice).lower(): choice for choice in get_args(annotation)}
        return choices.get(value.strip().lower(), value)


_LARGEST_SCORE = 1e38  # scores are 32-bit floats


def _number_or_fraction(value: Any) -> Any:
    if isinstance(value, str) and "/" in value:
        above, below = value.split("/", 1)
        return float(above) / float(below) if float(below) else value
    return value


def as_names(value: Any) -> Any:
    names = value.split(",") if isinstance(value, str) else value
    return [str(name).strip().lower() for name in names] if isinstance(names, list) else names


class Negatives(Section):
    kind: Literal["random", "localization"] = "random"
    ratio: float = Field(default=100, gt=0, le=1e12, description="negatives per positive")


class ModelSettings(Section):
    preset: Literal["default", "paper"] = "default"
    modules: Annotated[tuple[str, ...] | None, BeforeValidator(as_names)] = None
    study_bias: Literal["remove", "keep"] = "remove"
    prior_odds: Annotated[float | None, BeforeValidator(_number_or_fraction)] = Field(
        default=None, ge=1e-12, le=1e12, description="default: estimated; for paper, 1/400"
    )
    seed: int = Field(default=0, ge=0, lt=2**31)
    reuse: str | None = None
    negatives: Negatives = Negatives()
    network_cutoff: float = Field(
        default=10, gt=0, le=_LARGEST_SCORE, description="paper: an edge's least preliminary score"
    )
    network_partners: int = Field(
        default=20, ge=1, le=1000, description="default: edges per protein"
    )
    leave_one_out: bool = Field(
        default=True, description="paper: bin a pair without its own domain counts"
    )


class OutputSettings(Section):
    top: int = Field(default=1_000_000, ge=0)
    partners: int = Field(default=50, ge=0)
    min_score: float | None = Field(default=None, ge=-_LARGEST_SCORE, le=_LARGEST_SCORE)


class ClusterSettings(Section):
    block_size: int | None = Field(default=None, ge=1)


class MethodSettings(Section):
    cutoff: float | None = Field(None, description="with pairs: drop the rows that score worse")
    weighted: bool = Field(False, description="start from the edges' `score` column, not from 1")
    rounds: int = Field(2, ge=1, le=1000, description="iterative-cd: updates of the weights")
    shrinkage: float = Field(1, ge=0, description="collaborative: C, added to each degree")
    power: float = Field(1, ge=0, description="collaborative: d, the neighbourhood's exponent")
    restart: float = Field(0.15, ge=0.001, lt=1, description="pagerank-affinity: α")
    tolerance: float = Field(1e-6, gt=0, lt=1, description="pagerank-affinity and domain-em")
    edge_cutoff: float = Field(0, ge=0, description="transitive: the weight an edge must exceed")
    leave_one_out: bool = Field(True, description="rates: take the pair itself out of the prior")
    partial: bool = Field(False, description="rates: score proteins with one characteristic too")
    prior: tuple[str, ...] | str | None = Field(None, description="the organisms to pool")
    shuffle: bool = Field(False, description="rates: the control, with shuffled annotations")
    seed: int = Field(0, ge=0, lt=2**31, description="of the shuffle, and of sampled pairs")
    function_groups: int = Field(24, ge=0, description="rates: groups to derive from `evidence.go`")
    false_positive: float = Field(0.00025, gt=0, lt=1, description="domain-em: fp")
    false_negative: float = Field(0.8, gt=0, lt=1, description="domain-em: fn")
    max_rounds: int = Field(200, ge=0, description="domain-em")


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], value: Any, where: str, folder: str | None = None) -> Model:
    try:
        return model.model_validate(value, context={"folder": folder})
    except ValidationError as error:
        # A misspelt key also makes the right one missing: the misspelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(f"{where}: {_explain(model, first)}") from None


def _explain(model: type[BaseModel], problem: Any) -> str:
    steps = [step for step in problem["loc"] if isinstance(step, str)]
    key = ".".join(steps)
    match problem["type"]:
        case "extra_forbidden":
            return f"unknown key `{key}`. {_suggest(model, steps)}"
        case "missing":
            return f"`{key}` is missing. Add it."
        case "value_error":
            reason = str(problem["ctx"]["error"]).rstrip(".")
        case "string_pattern_mismatch":
            reason = "use a name of up to 64 letters, digits, spaces and . + - _"
        case "model_type" | "dict_type":
            reason = f"expected a table of keys, as in {key}.KEY = VALUE"
        case _:
            reason = f"{problem['msg'].replace('Input', 'it', 1)}, but got {problem['input']!r:.60}"
    return f"`{key.removesuffix('.[key]')}`: {reason}." if key else f"{reason}."


def _sections(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections(argument)


def _keys(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """Every dotted key, but for the options of single files."""
    for name, field in model.model_fields.items():
        yield prefix + name
        if isinstance(field.default, BaseModel):
            yield from _keys(type(field.default), f"{prefix}{name}.")


def _suggest(model: type[BaseModel], steps: list[str]) -> str:
    *parents, wrong = steps
    section = model
    for step in parents:
        if step in section.model_fields:
            section = next(_sections(section.model_fields[step].annotation), section)
    siblings = [name for name in section.model_fields if name != "frame"]
    elsewhere = [key for key in _keys(model) if key.rpartition(".")[2] == wrong.lower()]
    if near := get_close_matches(wrong.lower(), siblings, n=1, cutoff=0.8 if elsewhere else 0.6):
        return f"Did you mean `{'.'.join([*parents, *near])}`?"
    if elsewhere:
        above = "" if "." in elsewhere[0] else ", above the first [table]"
        return f"Did you mean `{elsewhere[0]}`{above}?"
    return f"The keys here are: {', '.join(siblings)}."
