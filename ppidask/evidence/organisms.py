"""Other organisms: their networks and annotations, for interologs and for pooled priors."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from ppidask.evidence.domains import DOMAIN_TABLE
from ppidask.evidence.kinds import Holds, Kind
from ppidask.evidence.own import CATEGORY_TABLE
from ppidask.inputs import Organism
from ppidask.proteome import Proteome
from ppidask.readers import arrays
from ppidask.readers.arrow import shown
from ppidask.readers.ids import Files, distinct_ids, keep_one_organism, part, require_overlap
from ppidask.readers.proteome import named_proteome
from ppidask.readers.schemas import INTERACTIONS
from ppidask.settings import Name, Section
from ppidask.source import RequiredSources, Sources


class OrganismKeys(Section):
    """The keys of `evidence.organisms.NAME`."""

    interactions: Annotated[RequiredSources, Holds(INTERACTIONS, theirs=True)]
    domains: Annotated[Sources, Holds(DOMAIN_TABLE, theirs=True)] = ()
    categories: Annotated[dict[Name, RequiredSources], Holds(CATEGORY_TABLE, theirs=True)] = Field(
        {}
    )


def read_organism(files: Files) -> tuple[Proteome, Organism]:
    """Read the files of `evidence.organisms.NAME` or `evidence.orthologs.NAME`.

    The organism's proteins are those that its files name. A `map` says which taxon is meant, and
    its interologs can use self-interactions.
    """
    maps, networks = part(files, "map"), part(files, "interactions")
    labels = [each for each in files if each.part not in ("map", "interactions", "aliases")]
    mapped = distinct_ids(maps, "ortholog")
    keep_one_organism(networks + labels, (), Proteome.of(map(shown, mapped)) if maps else None)
    named: list[Sequence[str]] = [mapped, *(distinct_ids([each]) for each in networks + labels)]
    theirs = named_proteome(named, part(files, "aliases"))
    for each in files:
        if each not in maps:
            each.reach = 0  # its proteins are not the job's
    if maps:
        require_overlap(networks, mapped, theirs, f"the orthologs of `{maps[0].key}`")
    if labels:
        require_overlap(labels, distinct_ids(networks), theirs, f"`{networks[0].key}`")
    categories = {
        name.removeprefix("categories."): arrays.annotation(part(files, name), theirs, "category")
        for name in sorted({each.part for each in labels} - {"domains"})
    }
    listed = part(files, "domains")
    return theirs, Organism(
        theirs.names,
        arrays.network(networks, theirs, loops=bool(maps)),
        categories,
        arrays.annotation(listed, theirs, "domain") if listed else None,
    )


KIND = Kind("organisms", OrganismKeys, lambda files, _: read_organism(files)[1], named=True)
