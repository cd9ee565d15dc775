"""Read all of a job's inputs into arrays over one proteome."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from ppidask.arrays import Ids
from ppidask.errors import InputError
from ppidask.inputs import Annotation, Homologs, Inputs, Organism
from ppidask.job import Job, Source
from ppidask.progress import log
from ppidask.proteome import Proteome
from ppidask.readers import assembly
from ppidask.readers.columns import encode, put, shown
from ppidask.readers.expression import profiles
from ppidask.readers.files import NOT_PROTEIN
from ppidask.readers.matching import Account, likely_cause, refuse_mismatches, resolve_cells
from ppidask.readers.ontology import gene_ontology
from ppidask.readers.reading import read
from ppidask.readers.roster import listed_proteome, named_proteome, with_aliases
from ppidask.readers.taxa import commonest, count_taxa, keep_taxa

_PLAIN_EVIDENCE = "expression domains domain_contacts localization ptm disorder go ontology"
_OURS = ""


def _wanted(job: Job) -> Iterator[tuple[str, str, Sequence[Source], str]]:
    """Each key with its kind, its sources, and whose proteins it names (_OURS, or a key)."""
    evidence = job.evidence
    yield "proteins", "proteins", job.proteins, _OURS
    yield "aliases", "aliases", job.aliases, _OURS
    yield "known", "interactions", job.known, _OURS
    yield "reported", "interactions", job.reported, _OURS
    for number, side in enumerate(job.between or (), 1):
        yield f"between.{number}", "proteins", [side] if isinstance(side, Source) else [], _OURS
    for kind in _PLAIN_EVIDENCE.split():
        yield f"evidence.{kind}", kind, getattr(evidence, kind), _OURS
    if evidence.paralogs is not None:
        yield "evidence.paralogs", "paralogs", evidence.paralogs.map, _OURS
        yield (
            "evidence.paralogs.interactions",
            "interactions",
            evidence.paralogs.interactions,
            _OURS,
        )
    for kind in ("categories", "pairs"):
        for name, sources in sorted(getattr(evidence, kind).items()):
            yield f"evidence.{kind}.{name}", kind, sources, _OURS
    for name, orthologs in sorted(evidence.orthologs.items()):
        key = f"evidence.orthologs.{name}"
        yield f"{key}.map", "orthologs", orthologs.map, _OURS
        yield f"{key}.interactions", "interactions", orthologs.interactions, key
        yield f"{key}.aliases", "aliases", orthologs.aliases, key
    for name, organism in sorted(evidence.organisms.items()):
        key = f"evidence.organisms.{name}"
        yield f"{key}.interactions", "interactions", organism.interactions, key
        yield f"{key}.domains", "domains", organism.domains, key
        for category, sources in sorted(organism.categories.items()):
            yield f"{key}.categories.{category}", "categories", sources, key


class _Files:
    """A job's files, read side by side, since unpacking and parsing release the GIL."""

    def __init__(self, job: Job) -> None:
        wanted = [(k, kind, s, whose) for k, kind, each, whose in _wanted(job) for s in each]
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        try:
            reads = [pool.submit(read, source, kind, key) for key, kind, source, _ in wanted]
            self.all = [Account(w[0], done.result()) for w, done in zip(wanted, reads, strict=True)]
        finally:
            pool.shutdown(cancel_futures=True)
        for account in self.all:
            _refuse_if_emptied(account)
        self._owners = [whose for *_, whose in wanted]

    def __getitem__(self, key: str) -> list[Account]:
        return [account for account in self.all if account.key == key]

    def of(self, organism: str) -> list[Account]:
        return [a for a, whose in zip(self.all, self._owners, strict=True) if whose == organism]


def _refuse_if_emptied(account: Account) -> None:
    """A file of interactions may hold only negative ones, and others may make up for it."""
    parsed = account.parsed
    if not len(parsed.table) and parsed.kind != "interactions":
        why = "; ".join(parsed.notes) or "its rows have none"
        raise parsed.file.error(f"it gives no {parsed.kind} ({why}). Mend it, or leave it out.")


def load_inputs(job: Job, also_named: Iterable[Any] = ()) -> Inputs:
    """Read and match every input. Without `proteins`, `also_named` joins the proteome."""
    files = _Files(job)
    inline = [name for side in job.between or () if isinstance(side, tuple) for name in side]
    proteome = _proteome(job, files, [*inline, *also_named])
    evidence = job.evidence

    def labels(key: str, column: str) -> Annotation | None:
        return assembly.annotation(files[f"evidence.{key}"], proteome, column)

    domains = labels("domains", "domain")
    categories = {name: labels(f"categories.{name}", "category") for name in evidence.categories}
    arrays: dict[str, Any] = {
        "known": assembly.pairs(files["known"], proteome),
        "reported": assembly.pairs(files["reported"], proteome),
        "expression": profiles(files["evidence.expression"], proteome),
        "domains": domains,
        "localization": labels("localization", "compartment"),
        "ptm": labels("ptm", "modification"),
        "disorder": assembly.disorder(files["evidence.disorder"], proteome),
        "paralogs": assembly.paralogs(
            files["evidence.paralogs"], files["evidence.paralogs.interactions"], proteome
        ),
        "orthologs": {n: _orthologs(files, n, proteome) for n in sorted(evidence.orthologs)},
        "go": gene_ontology(files["evidence.go"], files["evidence.ontology"], proteome),
        "categories": dict(sorted(categories.items())),
        "pairs": {
            name: assembly.pairs(files[f"evidence.pairs.{name}"], proteome)
            for name in sorted(evidence.pairs)
        },
        "organisms": {name: _organism(files, name) for name in sorted(evidence.organisms)},
    }
    if job.between is not None:
        sides = enumerate(job.between, 1)
        arrays["between"] = tuple(_side(s, files[f"between.{i}"], proteome) for i, s in sides)
    refuse_mismatches(sorted(files.all, key=lambda account: account.key == "aliases"))
    arrays["domain_contacts"] = assembly.domain_contacts(files["evidence.domain_contacts"], domains)
    for account in files["known"][: not len(arrays["known"])]:
        why = "; ".join(account.parsed.notes) or "no pair has both proteins in the proteome"
        raise account.parsed.file.error(f"it gives no pair of two proteins ({why}). Give others.")
    return Inputs(proteome, **arrays, readings=tuple(account.reading() for account in files.all))


def _ids(accounts: Iterable[Account], column: str = "protein") -> list[str]:
    """The distinct cells of the columns that name proteins."""
    cells: set[str] = set()
    for account in accounts:
        table = account.parsed.table
        is_pair = "protein_a" in table.column_names[:1]
        for name in ("protein_a", "protein_b") if is_pair else (column,):
            if name in table.column_names:
                cells.update(encode(table[name])[1])
    return sorted(cells)


def _keep_one_organism(
    accounts: list[Account], taxa: Sequence[int], guide: Proteome | None
) -> None:
    """Without `taxa`, keep the commonest among the rows that match `guide`."""
    guessed = not taxa
    for account in accounts:
        parsed = account.parsed
        if NOT_PROTEIN in parsed.table.column_names:
            others = parsed.table[NOT_PROTEIN]
            parsed.table = parsed.file.drop(parsed.table, others, "of RNAs or complexes")
        counts = count_taxa(account.parsed)
        if not taxa and guide is not None and len(counts) > 1:
            table = account.parsed.table
            codes, cells = encode(
                table["protein_a" if "protein_a" in table.schema.names else "protein"]
            )
            counts = count_taxa(account.parsed, resolve_cells(guide, cells)[codes] >= 0) or counts
        taxa = taxa or account.parsed.file.source.taxon or commonest(counts)
        keep_taxa(account.parsed, taxa, guessed)


def _proteome(job: Job, files: _Files, also_named: list[Any]) -> Proteome:
    ours = [account for account in files.of(_OURS) if account.key not in ("proteins", "aliases")]
    maps = [account for account in ours if account.parsed.kind == "orthologs"]
    if job.proteins:
        for account in files["proteins"]:
            keep_taxa(account.parsed, job.taxon)
        counts = [count_taxa(account.parsed) for account in files["proteins"]]
        taxa = job.taxon or (sorted(set().union(*counts)) if all(counts) else ())
        proteome = with_aliases(listed_proteome(files["proteins"]), files["aliases"])
        _keep_one_organism(ours, taxa, proteome)
        _turn_towards(maps, proteome)
        return proteome

    _keep_one_organism(ours, job.taxon, None)
    if any(account.parsed.format != "table" for account in maps):
        others = [_ids([account]) for account in ours if account not in maps]
        _turn_towards(maps, named_proteome(others, files["aliases"]))
    extra = sorted({str(name).strip() for name in also_named} - {""})
    proteome = named_proteome([*(_ids([account]) for account in ours), extra], files["aliases"])
    if len(set(map(str.upper, proteome.names))) < len(proteome):
        names = sorted(proteome.names, key=str.upper)
        twins = next((a, b) for a, b in pairwise(names) if a.upper() == b.upper())
        log.warning("%r and %r count as two proteins. If they are one, give `proteins`.", *twins)
    evidence = [account for account in ours if account.key.startswith("evidence")]
    _refuse_strangers(evidence, _ids(files["known"]), proteome, "`known`")
    return proteome


def _turn_towards(maps: list[Account], proteome: Proteome) -> None:
    """Ortholog finders list two species in any order: put ours first."""
    for account in maps:
        if account.parsed.format != "table":
            ours, theirs = (
                np.count_nonzero(resolve_cells(proteome, _ids([account], side)) >= 0)
                for side in ("protein", "ortholog")
            )
            if theirs > ours:
                table = account.parsed.table
                account.parsed.table = put(
                    table, protein=table["ortholog"], ortholog=table["protein"]
                )


def _refuse_strangers(
    accounts: list[Account], guide: list[str], proteome: Proteome, guide_name: str
) -> None:
    """Where the inputs define the proteome every id matches, so ask that they share proteins."""
    if not accounts:
        return
    guided = np.unique(resolve_cells(proteome, guide))
    for account in accounts:
        cells, file = _ids([account]), account.parsed.file
        shared = np.count_nonzero(np.isin(resolve_cells(proteome, cells), guided[guided >= 0]))
        if shared < 0.04 * file.source.min_match * min(len(cells), len(guide)):
            raise file.error(
                f"only {shared:,} of its {len(cells):,} ids are in {guide_name}. "
                + likely_cause([*map(shown, cells)], [*map(shown, guide)])
                + ' To use it as it is, give it as {path = "...", min_match = 0}.'
            )


def _orthologs(files: _Files, name: str, proteome: Proteome) -> Homologs:
    key = f"evidence.orthologs.{name}"
    maps, networks = files[f"{key}.map"], files[f"{key}.interactions"]
    mapped = _ids(maps, "ortholog")
    _keep_one_organism(networks, (), Proteome.of(map(shown, mapped)))
    theirs = named_proteome([mapped, *(_ids([a]) for a in networks)], files[f"{key}.aliases"])
    _refuse_strangers(networks, mapped, theirs, f"the orthologs of `{key}.map`")
    return assembly.orthologs(maps, networks, proteome, theirs)


def _organism(files: _Files, name: str) -> Organism:
    key = f"evidence.organisms.{name}"
    accounts, networks = files.of(key), files[f"{key}.interactions"]
    _keep_one_organism(accounts, (), None)
    theirs = named_proteome([_ids([account]) for account in accounts], [])
    _refuse_strangers(accounts[len(networks) :], _ids(networks), theirs, f"`{key}.interactions`")
    prefix = f"{key}.categories."
    categories = {
        each.removeprefix(prefix): assembly.annotation(files[each], theirs, "category")
        for each in sorted({a.key for a in accounts if a.key.startswith(prefix)})
    }
    return Organism(
        len(theirs),
        assembly.pairs(networks, theirs),
        {name: labels for name, labels in categories.items() if labels is not None},
        assembly.annotation(files[f"{key}.domains"], theirs, "domain"),
    )


def _side(side: Source | tuple[str, ...], accounts: list[Account], proteome: Proteome) -> Ids:
    if isinstance(side, Source):
        return assembly.members(accounts, proteome)
    found = proteome.resolve(side)
    if not side:
        raise InputError("`between`: one of its lists is empty. Name at least one protein in each.")
    if found.min() < 0:
        raise InputError(f"`between`: {proteome.why_unmatched(side[found.argmin()])}")
    return np.unique(found)
