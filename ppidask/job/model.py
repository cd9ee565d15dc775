"""The `model`, `output` and `cluster` tables of a job file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ppidask.job.section import Section

_LARGEST_SCORE = 1e38  # scores are 32-bit floats


def _number_or_fraction(value: Any) -> Any:
    if isinstance(value, str) and "/" in value:
        above, below = value.split("/", 1)
        return float(above) / float(below) if float(below) else value
    return value


def _names(value: Any) -> Any:
    names = value.split(",") if isinstance(value, str) else value
    return [str(name).strip().lower() for name in names] if isinstance(names, list) else names


class Negatives(Section):
    kind: Literal["random", "localization"] = "random"
    ratio: float = Field(default=100, gt=0, le=1e12, description="negatives per positive")


class ModelSettings(Section):
    preset: Literal["default", "paper"] = "default"
    modules: Annotated[tuple[str, ...] | None, BeforeValidator(_names)] = None
    prior_odds: Annotated[float, BeforeValidator(_number_or_fraction)] = Field(
        default=1 / 400, ge=1e-12, le=1e12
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
