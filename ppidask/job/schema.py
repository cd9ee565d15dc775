"""The keys of a job file."""

from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints, ValidationInfo, field_validator

from ppidask import locations
from ppidask.job.evaluate import EvaluateSettings
from ppidask.job.filter import FilterSettings
from ppidask.job.method import MethodSettings
from ppidask.job.model import ClusterSettings, ModelSettings, OutputSettings
from ppidask.job.section import Section
from ppidask.job.source import RequiredSources, Source, Sources, Taxa, locate

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w .+-]{0,63}$")]


class Orthologs(Section):
    map: RequiredSources
    interactions: RequiredSources
    aliases: Sources = ()


class Paralogs(Section):
    map: RequiredSources
    interactions: Sources = ()


class OtherOrganism(Section):
    interactions: RequiredSources
    categories: dict[Name, RequiredSources] = Field({})
    domains: Sources = ()


def _paralogs(value: Any) -> Any:
    """A bare file is the `map`."""
    if isinstance(value, Paralogs | None):
        return value
    if isinstance(value, list | tuple) and not value:
        return None
    if not isinstance(value, Mapping):
        return {"map": value}
    if "path" not in value:
        return value
    options = dict(value)
    return {"interactions": options.pop("interactions", ()), "map": options}


class Evidence(Section):
    expression: Sources = ()
    domains: Sources = ()
    domain_contacts: Sources = ()
    localization: Sources = ()
    ptm: Sources = ()
    disorder: Sources = ()
    paralogs: Annotated[Paralogs | None, BeforeValidator(_paralogs)] = None
    orthologs: dict[Name, Orthologs] = Field({})
    go: Sources = ()
    ontology: Sources = ()
    categories: dict[Name, RequiredSources] = Field({})
    pairs: dict[Name, RequiredSources] = Field({})
    organisms: dict[Name, OtherOrganism] = Field({})


class Job(Section):
    """A validated job. Every path in it is absolute, and every input a tuple of sources."""

    proteins: Sources = ()
    aliases: Sources = ()
    taxon: Taxa = ()
    known: Sources = ()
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
