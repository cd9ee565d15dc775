"""Turn a failed validation into one message that names the key and how to mend it."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from ppidask.errors import InputError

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
