"""A job's inputs as arrays: proteins are integers from here on.

Everything is in a canonical order (proteins, labels and pairs sorted), so that no result can depend
on the order of input rows.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from ppidask.arrays import Floats, Ids, Sparse
from ppidask.pairs import Pairs
from ppidask.proteome import Proteome


@dataclass(frozen=True, eq=False)
class Annotation:
    """Which proteins carry which labels: `has` is 0/1, proteins × sorted labels."""

    has: Sparse
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Profile:
    """One data set, proteins × samples. NaN marks a gap, or a protein that it lacks."""

    name: str
    values: Floats


@dataclass(frozen=True)
class Homologs:
    """A map into another organism's proteins (or, for paralogs, this one's), and their network.

    `map` is proteins × `names` and holds the input's scores, 1 where it gives none. For paralogs it
    is symmetric with an empty diagonal, and `network` is None when they look up `known`. `network`
    is symmetric over `names` and holds the number of rows that support each pair. Its diagonal
    holds self-interactions. `bit_scores` is `map` with BLAST's bit scores, where a file gives them.
    """

    map: Sparse
    names: tuple[str, ...]
    network: Sparse | None
    bit_scores: Sparse | None = None


@dataclass(frozen=True)
class GeneOntology:
    """Direct annotations, without NOT, ND and IPI rows, and the ontology above them.

    `direct.labels` lists every term, ancestors too. `aspects` has "P", "F", "C" or "" for each.
    `parents` is 0/1, terms × terms, over is_a and part_of: empty without an ontology. `titles` are
    the terms' names, "" where unknown.
    """

    direct: Annotation
    aspects: tuple[str, ...]
    parents: Sparse
    titles: tuple[str, ...]


@dataclass(frozen=True)
class Organism:
    """Another organism's own network and annotations, for priors and models pooled over several."""

    n_proteins: int
    network: Pairs
    categories: dict[str, Annotation]
    domains: Annotation | None


@dataclass(frozen=True)
class InputReport:
    """What became of one input file. It goes in the summary, the manifest and the report."""

    key: str
    location: str
    format: str
    sha256: str
    rows_read: int
    rows_used: int
    rows_unmatched: int
    unmatched_examples: tuple[str, ...]
    proteins_covered: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Inputs:
    """`domain_contacts` is symmetric 0/1 over `domains.labels`; `disorder` is 0 to 1, or NaN.

    `complexes` has a row of members for each complex whose pairs are in `known`.
    """

    proteome: Proteome
    known: Pairs = field(default_factory=Pairs.of)
    reported: Pairs = field(default_factory=Pairs.of)
    complexes: Sparse | None = None
    between: tuple[Ids, Ids] | None = None
    expression: tuple[Profile, ...] = ()
    domains: Annotation | None = None
    domain_contacts: Sparse | None = None
    localization: Annotation | None = None
    ptm: Annotation | None = None
    disorder: Floats | None = None
    paralogs: Homologs | None = None
    orthologs: dict[str, Homologs] = field(default_factory=dict)
    go: GeneOntology | None = None
    categories: dict[str, Annotation] = field(default_factory=dict)
    pairs: dict[str, Pairs] = field(default_factory=dict)
    organisms: dict[str, Organism] = field(default_factory=dict)
    readings: tuple[InputReport, ...] = ()

    @property
    def n_proteins(self) -> int:
        return len(self.proteome.names)

    def without_evidence(self) -> Inputs:
        return Inputs(self.proteome, self.known, self.reported, self.complexes)
