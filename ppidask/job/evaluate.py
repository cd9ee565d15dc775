"""The `evaluate` table of a job file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from ppidask.job.model import _names
from ppidask.job.section import Section
from ppidask.job.source import RequiredSources, Source, Sources, as_list


def _numbers(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else as_list(value)


Study = Literal["ablation", "negatives", "priors", "predictions"]


class EvaluateSettings(Section):
    folds: int = Field(5, ge=2, le=100)
    depths: Annotated[tuple[PositiveInt, ...], BeforeValidator(_numbers)] = Field(
        (100, 500, 1000, 10_000, 50_000), description="the k of precision at k"
    )
    methods: Annotated[tuple[str, ...], BeforeValidator(_names)] = Field(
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
    studies: Annotated[tuple[Study, ...], BeforeValidator(_names)] = Field(
        (), description="the studies that train more models"
    )
    negative_ratios: Annotated[tuple[PositiveFloat, ...], BeforeValidator(_numbers)] = (1, 10, 100)
    reference_sets: int = Field(300, ge=2, le=10_000, description="Chen's balanced samples")
    trusted: Sources = Field((), description="the EPR index's true pairs; default: known")
    priors: dict[str, Annotated[tuple[str, ...], BeforeValidator(as_list)]] = Field(
        {}, description="pools of evidence.organisms to compare; default: each alone"
    )
