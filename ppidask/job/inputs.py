"""Read all of a job's inputs into arrays over one proteome."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ppidask.arrays import Ids
from ppidask.errors import InputError
from ppidask.inputs import Annotation, Homologs, Inputs, Organism
from ppidask.job.schema import Job
from ppidask.progress import log
from ppidask.proteome import Proteome
from ppidask.readers import arrays
from ppidask.readers.arrow import encode, put, shown
from ppidask.readers.expression import profiles
from ppidask.readers.frames import read_frame
from ppidask.readers.ids import (
    MatchedInput,
    count_taxa,
    keep_one_organism,
    keep_taxa,
    likely_cause,
    refuse_mismatches,
    resolve_cells,
)
from ppidask.readers.kinds import kind_named
from ppidask.readers.ontology import gene_ontology
from ppidask.readers.proteome import listed_proteome, named_proteome, with_aliases
from ppidask.readers.tidy import read
from ppidask.source import Source
from ppidask.urls import is_web

_PLAIN_EVIDENCE = "expression domains domain_contacts localization ptm disorder go ontology"
OURS = ""


def _wanted(job: Job) -> Iterator[tuple[str, str, Sequence[Source], str]]:
    """Each key with its kind, its sources, and whose proteins it names (OURS, or a key)."""
    evidence = job.evidence
    yield "proteins", "proteins", job.proteins, OURS
    yield "aliases", "aliases", job.aliases, OURS
    yield "known", "interactions", job.known, OURS
    yield "reported", "interactions", job.reported, OURS
    for number, side in enumerate(job.between or (), 1):
        yield f"between.{number}", "proteins", [side] if isinstance(side, Source) else [], OURS
    for kind in _PLAIN_EVIDENCE.split():
        yield f"evidence.{kind}", kind, getattr(evidence, kind), OURS
    if evidence.paralogs is not None:
        yield "evidence.paralogs", "paralogs", evidence.paralogs.map, OURS
        yield (
            "evidence.paralogs.interactions",
            "interactions",
            evidence.paralogs.interactions,
            OURS,
        )
    for kind in ("categories", "pairs"):
        for name, sources in sorted(getattr(evidence, kind).items()):
            yield f"evidence.{kind}.{name}", kind, sources, OURS
    for name, orthologs in sorted(evidence.orthologs.items()):
        key = f"evidence.orthologs.{name}"
        yield f"{key}.map", "orthologs", orthologs.map, OURS
        yield f"{key}.interactions", "interactions", orthologs.interactions, key
        yield f"{key}.aliases", "aliases", orthologs.aliases, key
    for name, organism in sorted(evidence.organisms.items()):
        key = f"evidence.organisms.{name}"
        yield f"{key}.interactions", "interactions", organism.interactions, key
        yield f"{key}.domains", "domains", organism.domains, key
        for category, sources in sorted(organism.categories.items()):
            yield f"{key}.categories.{category}", "categories", sources, key


class JobFiles:
    """A job's files, read side by side, since unpacking and parsing release the GIL."""

    def __init__(self, job: Job) -> None:
        wanted = [(k, kind, s, whose) for k, kind, each, whose in _wanted(job) for s in each]
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        try:
            local = {
                i: pool.submit(read, source, kind, key)
                for i, (key, kind, source, _) in enumerate(wanted)
                if not is_web(source.path or "")
            }
            done = {i: future.result() for i, future in local.items()}
        finally:
            pool.shutdown(cancel_futures=True)
        # Downloads come last and in turn: a wrong path fails at once, and Ctrl-C stops them.
        self.all = [
            MatchedInput(key, done.get(i) or read(source, kind, key))
            for i, (key, kind, source, _) in enumerate(wanted)
        ]
        for matched in self.all:
            _refuse_if_emptied(matched)
        self._owners = [whose for *_, whose in wanted]

    def __getitem__(self, key: str) -> list[MatchedInput]:
        return [matched for matched in self.all if matched.key == key]

    def of(self, organism: str) -> list[MatchedInput]:
        return [a for a, whose in zip(self.all, self._owners, strict=True) if whose == organism]


def _refuse_if_emptied(matched: MatchedInput) -> None:
    """A file of interactions may hold only negative ones, and others may make up for it."""
    parsed = matched.parsed
    if not len(parsed.table) and parsed.kind != "interactions":
        why = "; ".join(parsed.notes) or "its rows have none"
        raise parsed.file.error(f"it gives no {parsed.kind} ({why}). Mend it, or leave it out.")


def load_inputs(job: Job, also_named: Iterable[Any] = ()) -> Inputs:
    """Read and match every input. Without `proteins`, `also_named` joins the proteome."""
    files = JobFiles(job)
    inline = [name for side in job.between or () if isinstance(side, tuple) for name in side]
    proteome = _proteome(job, files, [*inline, *also_named])
    evidence = job.evidence

    def labels(key: str, column: str) -> Annotation | None:
        return arrays.annotation(files[f"evidence.{key}"], proteome, column)

    domains = labels("domains", "domain")
    categories = {name: labels(f"categories.{name}", "category") for name in evidence.categories}
    found: dict[str, Any] = {
        "known": arrays.pairs(files["known"], proteome, ranked=job.method.weighted),
        "complexes": arrays.complexes(files["known"], proteome),
        "reported": arrays.pairs(files["reported"], proteome),
        "expression": profiles(files["evidence.expression"], proteome),
        "domains": domains,
        "localization": labels("localization", "compartment"),
        "ptm": labels("ptm", "modification"),
        "disorder": arrays.disorder(files["evidence.disorder"], proteome),
        "paralogs": arrays.paralogs(
            files["evidence.paralogs"], files["evidence.paralogs.interactions"], proteome
        ),
        "orthologs": {n: _orthologs(files, n, proteome) for n in sorted(evidence.orthologs)},
        "go": gene_ontology(files["evidence.go"], files["evidence.ontology"], proteome),
        "categories": dict(sorted(categories.items())),
        "pairs": {
            name: arrays.pairs(files[f"evidence.pairs.{name}"], proteome, ranked=True)
            for name in sorted(evidence.pairs)
        },
        "organisms": {name: _organism(files, name) for name in sorted(evidence.organisms)},
    }
    if job.between is not None:
        sides = enumerate(job.between, 1)
        found["between"] = tuple(_side(s, files[f"between.{i}"], proteome) for i, s in sides)
    refuse_mismatches(sorted(files.all, key=lambda matched: matched.key == "aliases"))
    found["domain_contacts"] = arrays.domain_contacts(files["evidence.domain_contacts"], domains)
    for matched in files["known"][: not len(found["known"])]:
        why = "; ".join(matched.parsed.notes) or "no pair has both proteins in the proteome"
        raise matched.parsed.file.error(f"it gives no pair of two proteins ({why}). Give others.")
    readings = tuple(reading for matched in files.all for reading in matched.readings())
    return Inputs(proteome, **found, readings=readings)


def read_table(source: Any, kind: str) -> pd.DataFrame:
    """The tidy table of a path, URL, data frame or Source. Complexes also give interactions."""
    return read_frame(source, kind_named(kind))


def _ids(accounts: Iterable[MatchedInput], column: str = "protein") -> list[str]:
    """The distinct cells of the columns that name proteins."""
    cells: set[str] = set()
    for matched in accounts:
        table = matched.parsed.table
        is_pair = "protein_a" in table.column_names[:1]
        for name in ("protein_a", "protein_b") if is_pair else (column,):
            if name in table.column_names:
                cells.update(encode(table[name])[1])
    return sorted(cells)


def _proteome(job: Job, files: JobFiles, also_named: list[Any]) -> Proteome:
    ours = [matched for matched in files.of(OURS) if matched.key not in ("proteins", "aliases")]
    maps = [matched for matched in ours if matched.parsed.kind == "orthologs"]
    if job.proteins:
        for matched in files["proteins"]:
            keep_taxa(matched.parsed, job.taxon)
        counts = [count_taxa(matched.parsed) for matched in files["proteins"]]
        taxa = job.taxon or (sorted(set().union(*counts)) if all(counts) else ())
        proteome = with_aliases(listed_proteome(files["proteins"]), files["aliases"])
        keep_one_organism(ours, taxa, proteome)
        _turn_towards(maps, proteome)
        return proteome

    keep_one_organism(ours, job.taxon, None)
    if any(matched.parsed.format != "table" for matched in maps):
        others = [_ids([matched]) for matched in ours if matched not in maps]
        _turn_towards(maps, named_proteome(others, files["aliases"]))
    extra = sorted({str(name).strip() for name in also_named} - {""})
    proteome = named_proteome([*(_ids([matched]) for matched in ours), extra], files["aliases"])
    if len(set(map(str.upper, proteome.names))) < len(proteome):
        names = sorted(proteome.names, key=str.upper)
        twins = next((a, b) for a, b in pairwise(names) if a.upper() == b.upper())
        log.warning("%r and %r count as two proteins. If they are one, give `proteins`.", *twins)
    evidence = [matched for matched in ours if matched.key.startswith("evidence")]
    _refuse_strangers(evidence, _ids(files["known"]), proteome, "`known`")
    return proteome


def _turn_towards(maps: list[MatchedInput], proteome: Proteome) -> None:
    """Ortholog finders list two species in any order: put ours first."""
    for matched in maps:
        if matched.parsed.format != "table":
            ours, theirs = (
                np.count_nonzero(resolve_cells(proteome, _ids([matched], side)) >= 0)
                for side in ("protein", "ortholog")
            )
            if theirs > ours:
                table = matched.parsed.table
                matched.parsed.table = put(
                    table, protein=table["ortholog"], ortholog=table["protein"]
                )


def _refuse_strangers(
    accounts: list[MatchedInput], guide: list[str], proteome: Proteome, guide_name: str
) -> None:
    """Where the inputs define the proteome every id matches, so ask that they share proteins."""
    if not accounts:
        return
    guided = np.unique(resolve_cells(proteome, guide))
    for matched in accounts:
        cells, file = _ids([matched]), matched.parsed.file
        shared = np.count_nonzero(np.isin(resolve_cells(proteome, cells), guided[guided >= 0]))
        if shared < 0.04 * file.source.min_match * min(len(cells), len(guide)):
            raise file.error(
                f"only {shared:,} of its {len(cells):,} ids are in {guide_name}. "
                + likely_cause([*map(shown, cells)], [*map(shown, guide)])
                + ' To use it as it is, give it as {path = "...", min_match = 0}.'
            )


def _orthologs(files: JobFiles, name: str, proteome: Proteome) -> Homologs:
    key = f"evidence.orthologs.{name}"
    maps, networks = files[f"{key}.map"], files[f"{key}.interactions"]
    mapped = _ids(maps, "ortholog")
    keep_one_organism(networks, (), Proteome.of(map(shown, mapped)))
    theirs = named_proteome([mapped, *(_ids([a]) for a in networks)], files[f"{key}.aliases"])
    _refuse_strangers(networks, mapped, theirs, f"the orthologs of `{key}.map`")
    return arrays.orthologs(maps, networks, proteome, theirs)


def _organism(files: JobFiles, name: str) -> Organism:
    key = f"evidence.organisms.{name}"
    accounts, networks = files.of(key), files[f"{key}.interactions"]
    keep_one_organism(accounts, (), None)
    theirs = named_proteome([_ids([matched]) for matched in accounts], [])
    _refuse_strangers(accounts[len(networks) :], _ids(networks), theirs, f"`{key}.interactions`")
    prefix = f"{key}.categories."
    categories = {
        each.removeprefix(prefix): arrays.annotation(files[each], theirs, "category")
        for each in sorted({a.key for a in accounts if a.key.startswith(prefix)})
    }
    return Organism(
        len(theirs),
        arrays.pairs(networks, theirs),
        {name: labels for name, labels in categories.items() if labels is not None},
        arrays.annotation(files[f"{key}.domains"], theirs, "domain"),
    )


def _side(side: Source | tuple[str, ...], accounts: list[MatchedInput], proteome: Proteome) -> Ids:
    if isinstance(side, Source):
        return arrays.members(accounts, proteome)
    found = proteome.resolve(side)
    if not side:
        raise InputError("`between`: one of its lists is empty. Name at least one protein in each.")
    if found.min() < 0:
        raise InputError(f"`between`: {proteome.why_unmatched(side[found.argmin()])}")
    return np.unique(found)
