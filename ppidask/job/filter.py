"""The `filter` table of a job file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from ppidask.job.section import Section
from ppidask.job.source import Sources, as_list


class Ratios(Section):
    """The likelihood ratios of Patil & Nakamura's features, and of having none."""

    d: PositiveFloat
    g: PositiveFloat
    h: PositiveFloat
    none: PositiveFloat


PUBLISHED = Ratios(d=19.595, g=3.370, h=2.575, none=0.163)
"""For yeast: Table 4 of Patil & Nakamura 2005."""


def _published_or_given(value: Any) -> Any:
    if isinstance(value, str) and value != "published":
        raise ValueError('give "published", or the ratios as {d = 18, g = 2, h = 2.5, none = 0.2}')
    return PUBLISHED if isinstance(value, str) else value


class FilterSettings(Section):
    error_rate: float = Field(0.1, gt=0, lt=1, description="the share of false pairs in accepted")
    expansion: Literal["spoke", "matrix"] = "spoke"
    ratios: Annotated[Ratios | None, BeforeValidator(_published_or_given)] = None
    contaminants: Sources = ()
    evidence: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field(
        (), description="the screens' own columns to use as evidence"
    )
    confidence: str = Field("confidence", description="the column of confidence classes")
    purification: str = Field("purification", description="the column that tells pull-downs apart")
    columns: dict[Literal["bait", "prey"], PositiveInt | str] = Field(
        {}, description="their headers or numbers, where the headers are unusual"
    )
