"""Why one pair has its score: the way from the prior to the probability, module by module."""

from __future__ import annotations

import html
import textwrap
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ppidask.errors import InputError
from ppidask.report.numbers import number, percent
from ppidask.store.reading import Snapshot

if TYPE_CHECKING:
    import pandas as pd

    from ppidask.model.scorer import Finding


@dataclass(frozen=True)
class Step:
    """One module. `probability` is where the pair stands after it and the steps before."""

    module: str
    ratio: float | None
    probability: float | None
    findings: tuple[Finding, ...]


@dataclass(frozen=True, repr=False)
class Explanation:
    """The steps' ratios multiply to `score`. `rank` is None for a pair outside the ranking.

    `about` has what the proteome's table says of each protein, such as its full name.
    """

    protein_a: str
    protein_b: str
    about: dict[str, dict[str, str]]
    rank: int | None
    score: float | None
    probability: float | None
    prior_odds: float | None
    known: bool
    reported: bool
    steps: tuple[Step, ...]

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return asdict(self)

    def to_table(self) -> pa.Table:
        """A row per module, after one for the prior if there is one. Its ratio is null."""
        rows: list[tuple[Any, ...]] = [
            (
                step.module,
                step.ratio,
                step.probability,
                "; ".join(f.evidence for f in step.findings),
            )
            for step in self.steps
        ]
        if self.prior_odds is not None:
            rows.insert(0, ("prior", None, _probability(self.prior_odds), self._prior))
        kinds = {"module": "string", "ratio": "float64", "probability": "float64"}
        schema = pa.schema((kinds | {"evidence": "string"}).items())
        return pa.Table.from_arrays(
            [list(column) for column in zip(*rows, strict=True)], schema=schema
        )

    def to_frame(self) -> pd.DataFrame:
        return self.to_table().to_pandas()

    @property
    def _prior(self) -> str:
        return f"odds of 1 to {number(1 / (self.prior_odds or 1))} for a random pair"

    @property
    def headline(self) -> str:
        status = "a known pair" if self.known else "reported elsewhere" if self.reported else "new"
        facts = [f"score {number(self.score)}", f"rank {self.rank:,}" if self.rank else "unranked"]
        if self.probability is not None:
            facts.insert(0, f"probability {percent(self.probability)}")
        lines = [f"{self.protein_a} and {self.protein_b}: {', '.join(facts)}, {status}"]
        for protein, about in self.about.items():
            if words := [about[key] for key in ("gene", "name", "description") if key in about]:
                lines.append(f"  {protein}: {', '.join(words)}")
        return "\n".join(lines)

    def to_text(self, width: int = 100) -> str:
        if self.prior_odds is None:
            findings = [f"  {f.evidence}" for step in self.steps for f in step.findings]
            return "\n".join([self.headline, "", *findings])
        widest = max(len(step.module) for step in self.steps)
        layout = f"{{:<{max(widest, 6)}}} {{:>9}} {{:>7}}  "
        lines = [self.headline, "", layout.format("module", "ratio", "so far") + "evidence"]

        def add(module: str, ratio: str, probability: float | None, evidence: list[str]) -> None:
            start = layout.format(module, ratio, percent(probability))
            room = max(width - len(start), 30)
            wrapped = [
                line
                for text in evidence
                for line in textwrap.wrap(
                    text, room, subsequent_indent="  ", break_on_hyphens=False
                )
            ]
            lines.append((start + f"\n{' ' * len(start)}".join(wrapped)).rstrip())

        add("prior", "", _probability(self.prior_odds), [self._prior])
        for step in self.steps:
            evidence = [finding.evidence for finding in step.findings]
            add(step.module, f"× {number(step.ratio)}", step.probability, evidence)
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.to_text())}</pre>"


def _probability(odds: float) -> float:
    return odds / (1 + odds)


def _unless_missing(value: float) -> float | None:
    """An untrained score may lack what it needs, and JSON has no NaN."""
    return None if np.isnan(value) else float(value)


def explain_pair(run: Snapshot, one: str, other: str) -> Explanation:
    pair = run.find([one, other])
    names = [run.proteome.names[protein] for protein in pair]
    if pair[0] == pair[1]:
        raise InputError(f"{one!r} and {other!r} are both {names[0]}. Name two different proteins.")
    state, a, b = run.state, pair[:1], pair[1:]
    score, prior = state.scorer.at(a, b), state.scorer.prior_odds
    factors = state.scorer.explain(int(a[0]), int(b[0]), run.proteome.names)
    so_far = np.cumprod([factor.ratio for factor in factors], dtype=float).tolist()
    proteins = run.proteome.to_tables()[0]
    rows = [proteins.slice(protein, 1).to_pylist()[0] for protein in pair]
    return Explanation(
        protein_a=names[0],
        protein_b=names[1],
        about={row.pop("protein"): {k: v for k, v in row.items() if v} for row in rows},
        rank=int(run.ranks(a, b, score)[0]) or None,
        score=_unless_missing(score[0]),
        probability=prior and _probability(prior * float(score[0])),
        prior_odds=prior,
        known=bool(state.known.holds(a, b)[0]),
        reported=bool(state.reported.holds(a, b)[0]),
        steps=tuple(
            Step(
                f.module,
                _unless_missing(f.ratio),
                prior and _probability(prior * product),
                f.findings,
            )
            for f, product in zip(factors, so_far, strict=True)
        ),
    )
