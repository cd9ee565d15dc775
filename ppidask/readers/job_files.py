"""Read every file that a job names."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from ppidask.job import Job, Source
from ppidask.readers.matching import Account
from ppidask.readers.reading import read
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
            Account(key, done.get(i) or read(source, kind, key))
            for i, (key, kind, source, _) in enumerate(wanted)
        ]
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
