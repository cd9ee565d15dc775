"""Read all of a job's inputs into arrays over one proteome."""

from collections.abc import Iterable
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
from ppidask.readers.job_files import OURS, JobFiles
from ppidask.readers.matching import Account, likely_cause, refuse_mismatches, resolve_cells
from ppidask.readers.ontology import gene_ontology
from ppidask.readers.roster import listed_proteome, named_proteome, with_aliases
from ppidask.readers.taxa import count_taxa, keep_one_organism, keep_taxa


def load_inputs(job: Job, also_named: Iterable[Any] = ()) -> Inputs:
    """Read and match every input. Without `proteins`, `also_named` joins the proteome."""
    files = JobFiles(job)
    inline = [name for side in job.between or () if isinstance(side, tuple) for name in side]
    proteome = _proteome(job, files, [*inline, *also_named])
    evidence = job.evidence

    def labels(key: str, column: str) -> Annotation | None:
        return assembly.annotation(files[f"evidence.{key}"], proteome, column)

    domains = labels("domains", "domain")
    categories = {name: labels(f"categories.{name}", "category") for name in evidence.categories}
    arrays: dict[str, Any] = {
        "known": assembly.pairs(files["known"], proteome, ranked=job.method.weighted),
        "complexes": assembly.complexes(files["known"], proteome),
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
            name: assembly.pairs(files[f"evidence.pairs.{name}"], proteome, ranked=True)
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
    readings = tuple(reading for account in files.all for reading in account.readings())
    return Inputs(proteome, **arrays, readings=readings)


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


def _proteome(job: Job, files: JobFiles, also_named: list[Any]) -> Proteome:
    ours = [account for account in files.of(OURS) if account.key not in ("proteins", "aliases")]
    maps = [account for account in ours if account.parsed.kind == "orthologs"]
    if job.proteins:
        for account in files["proteins"]:
            keep_taxa(account.parsed, job.taxon)
        counts = [count_taxa(account.parsed) for account in files["proteins"]]
        taxa = job.taxon or (sorted(set().union(*counts)) if all(counts) else ())
        proteome = with_aliases(listed_proteome(files["proteins"]), files["aliases"])
        keep_one_organism(ours, taxa, proteome)
        _turn_towards(maps, proteome)
        return proteome

    keep_one_organism(ours, job.taxon, None)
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


def _orthologs(files: JobFiles, name: str, proteome: Proteome) -> Homologs:
    key = f"evidence.orthologs.{name}"
    maps, networks = files[f"{key}.map"], files[f"{key}.interactions"]
    mapped = _ids(maps, "ortholog")
    keep_one_organism(networks, (), Proteome.of(map(shown, mapped)))
    theirs = named_proteome([mapped, *(_ids([a]) for a in networks)], files[f"{key}.aliases"])
    _refuse_strangers(networks, mapped, theirs, f"the orthologs of `{key}.map`")
    return assembly.orthologs(maps, networks, proteome, theirs)


def _organism(files: JobFiles, name: str) -> Organism:
    key = f"evidence.organisms.{name}"
    accounts, networks = files.of(key), files[f"{key}.interactions"]
    keep_one_organism(accounts, (), None)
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
