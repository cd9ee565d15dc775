"""The tidy tables: their columns, and the other headers that people give them."""

from dataclasses import dataclass, field

from ppidask.errors import InputError

_PROTEIN = (
    "protein proteins protein_id gene gene_id gene_symbol symbol gene_name id orf accession "
    "uniprot uniprot_id entry protein_name systematic_name"
)
_STEMS = "protein gene symbol interactor id uniprot node gene_symbol protein_id partner"
_SIDES = [(f"{stem}_{a}", f"{stem}_{b}") for stem in _STEMS.split() for a, b in ("ab", "12")]
_SIDES[1:1] = [("bait", "prey"), ("protein", "partner")]
_SIDES += [("source", "target"), ("from", "to"), ("target", "prey"), ("protein", "paralog")]
_SIDES += [(f"bait_{stem}", f"prey_{stem}") for stem in ("gene", "symbol", "id", "protein")]
_SCORE = {"score": "score weight confidence combined_score pint"}


@dataclass(frozen=True)
class Kind:
    """`required` and `optional` give each tidy column its headers, the likeliest first.

    The two columns of a pair go by `sides`, so that `bait` is only ever taken with `prey`.
    """

    required: dict[str, str]
    optional: dict[str, str] = field(default_factory=dict)
    sides: list[tuple[str, str]] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return [*self.required, *self.optional]


def _pairs(score_required: bool = False) -> Kind:
    pair = {"protein_a": "", "protein_b": ""}
    return Kind(pair | _SCORE, {}, _SIDES) if score_required else Kind(pair, _SCORE, _SIDES)


def _labels(name: str, others: str) -> Kind:
    return Kind({"protein": _PROTEIN, name: f"{name} {name}s {others}"})


KINDS = {
    "proteins": Kind({"protein": _PROTEIN}),
    "aliases": Kind({"alias": "alias aliases synonym synonyms", "protein": _PROTEIN}),
    "interactions": _pairs(),
    "complexes": Kind(
        {
            "complex": "complex complex_id complex_name",
            "protein": _PROTEIN + " member members subunit subunits",
        }
    ),
    "expression": Kind({"protein": _PROTEIN + " id_ref probe yorf"}),
    "domains": _labels("domain", "domain_id pfam pfam_id interpro family"),
    "localization": _labels("compartment", "localization localisation location"),
    "ptm": _labels("modification", "ptm"),
    "disorder": _labels("disorder", "disorder_fraction fraction"),
    "domain_contacts": Kind(
        {"domain_a": "", "domain_b": ""},
        sides=[(f"{s}_{a}", f"{s}_{b}") for s in ("domain", "pfam") for a, b in ("ab", "12")],
    ),
    "paralogs": _pairs(),
    "orthologs": Kind({"protein": _PROTEIN, "ortholog": "ortholog orthologue homolog"}, _SCORE),
    "go": Kind(
        {"protein": _PROTEIN, "term": "go_id term go go_term"},
        {
            "aspect": "aspect namespace ontology go_aspect go_domain go_category category",
            "evidence": "evidence evidence_code",
            "qualifier": "qualifier",
        },
    ),
    "ontology": Kind(
        {"term": "term child go_id id"},
        {
            "parent": "parent",
            "relation": "relation relationship",
            "name": "name",
            "aspect": "aspect namespace",
        },
    ),
    "categories": _labels("category", "class group"),
    "pairs": _pairs(score_required=True),
    "platform": Kind({"probe": "probe probe_id id id_ref", "protein": "protein gene_symbol gene"}),
}


def kind_named(name: str) -> str:
    kind = name.strip().lower().replace("-", "_")
    if kind not in KINDS:
        raise InputError(f"There is no kind {name!r}. Choose one of: {', '.join(KINDS)}.")
    return kind
