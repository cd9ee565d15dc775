"""The keys of a job file."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    create_model,
    field_validator,
)

from ppidask import locations
from ppidask.evidence.modules import KINDS
from ppidask.settings import (
    ClusterSettings,
    MethodSettings,
    ModelSettings,
    OutputSettings,
    Section,
    as_names,
)
from ppidask.source import RequiredSources, Source, Sources, Taxa, as_list, locate


def _numbers(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else as_list(value)


Study = Literal["ablation", "negatives", "priors", "predictions"]


class EvaluateSettings(Section):
    folds: int = Field(5, ge=2, le=100)
    depths: Annotated[tuple[PositiveInt, ...], BeforeValidator(_numbers)] = Field(
        (100, 500, 1000, 10_000, 50_000), description="the k of precision at k"
    )
    methods: Annotated[tuple[str, ...], BeforeValidator(as_names)] = Field(
        (), description="network methods to compare with the model"
    )
    scores: dict[str, RequiredSources] = Field(
        {}, description="protein_a, protein_b, score: one file for all folds, or one for each"
    )
    validation: dict[str, RequiredSources] = Field({}, description="outside sets of true pairs")
    predictions: dict[str, RequiredSources] = Field(
        {}, description="other predictors' pairs, for overlaps and D'Haeseleer-Church"
    )
    genes: Source | None = Field(None, description="protein, gene: collapses predictions to genes")
    studies: Annotated[tuple[Study, ...], BeforeValidator(as_names)] = Field(
        (), description="the studies that train more models"
    )
    negative_ratios: Annotated[tuple[PositiveFloat, ...], BeforeValidator(_numbers)] = (1, 10, 100)
    reference_sets: int = Field(300, ge=2, le=10_000, description="Chen's balanced samples")
    trusted: Sources = Field((), description="the EPR index's true pairs; default: known")
    priors: dict[str, Annotated[tuple[str, ...], BeforeValidator(as_list)]] = Field(
        {}, description="pools of evidence.organisms to compare; default: each alone"
    )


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


if TYPE_CHECKING:
    Evidence = Section
else:
    _FIELDS = {key: field for kind in KINDS for key, field in kind.job_fields().items()}
    Evidence = create_model("Evidence", __base__=Section, **_FIELDS)


def _weighted(value: Any) -> Source | None:
    """The first file, at any depth, that sets a `weight`."""
    if isinstance(value, Source) and "weight" in value.model_fields_set:
        return value
    if isinstance(value, Section | dict):
        value = tuple(dict(value).values())
    return next(filter(None, map(_weighted, value)), None) if isinstance(value, tuple) else None


class Job(Section):
    """A validated job. Every path in it is absolute, and every input a tuple of sources."""

    proteins: Sources = ()
    aliases: Sources = ()
    taxon: Taxa = ()
    known: Sources = ()
    known_negatives: Sources = ()
    reported: Sources = ()
    between: tuple[Any, Any] | None = None
    """Each side is a Source, or a tuple of ids."""
    evidence: Evidence = Evidence.model_validate({})
    model: ModelSettings = ModelSettings.model_validate({})
    method: MethodSettings = MethodSettings.model_validate({})
    evaluate: EvaluateSettings = EvaluateSettings.model_validate({})
    filter: FilterSettings = FilterSettings.model_validate({})
    output: OutputSettings = OutputSettings.model_validate({})
    cluster: ClusterSettings = ClusterSettings.model_validate({})

    @field_validator("*")
    @classmethod
    def _only_labels_have_weights(cls, value: Any, info: ValidationInfo) -> Any:
        if info.field_name not in ("known", "known_negatives") and (file := _weighted(value)):
            raise ValueError(
                f"{file.location} has a `weight`, which only files of `known` and "
                "`known_negatives` take. Delete it: the model learns how much evidence counts"
            )
        return value

    @field_validator("between", mode="before")
    @classmethod
    def _two_lists(cls, sides: Any, info: ValidationInfo) -> Any:
        if sides is None or (isinstance(sides, list | tuple) and not sides):
            return None
        if not isinstance(sides, list | tuple) or len(sides) != 2:
            raise ValueError('give two files or lists of proteins, as ["baits.txt", ["P1", "P2"]]')
        return tuple(
            tuple(map(str, side))
            if isinstance(side, list | tuple | set)
            or (hasattr(side, "tolist") and not hasattr(side, "columns"))
            else Source.model_validate(side, context=info.context)
            for side in sides
        )

    @field_validator("model", mode="before")
    @classmethod
    def _locate_reused_run(cls, model: Any, info: ValidationInfo) -> Any:
        reuse = model.get("reuse") if isinstance(model, Mapping) else None
        if isinstance(reuse, str | PathLike):
            return {**model, "reuse": locate(reuse, (info.context or {}).get("folder"))}
        return model

    def describe(self) -> dict[str, Any]:
        """Every setting, safe for JSON and free of credentials."""
        settings = self.model_dump(mode="json")
        if self.model.reuse is not None:
            settings["model"]["reuse"] = locations.redact(self.model.reuse)
        return settings
