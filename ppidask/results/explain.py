"""Why one pair has its score: the way from the prior to the probability, module by module."""

from __future__ import annotations

import html
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ppidask.errors import InputError
from ppidask.model.scorer import evidence_lines
from ppidask.proteome import strings
from ppidask.store.snapshot import Snapshot
from ppidask.store.tables import floats
from ppidask.text import escape_controls, number, percent, text_table

if TYPE_CHECKING:
    import pandas as pd

    from ppidask.model.scorer import Factor, Finding


@dataclass(frozen=True)
class Step:
    """One module. `probability` is what it alone makes of the prior; the adjustment has none."""

    module: str
    ratio: float | None
    probability: float | None
    findings: tuple[Finding, ...]


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why one pair has its score: a step for each module, whose ratios multiply to `score`.

    `rank` is None for a pair outside the ranking. `about` has what the proteome's table says of
    each protein, such as its full name.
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

    def _rows(self) -> list[tuple[str, float | None, float | None, list[str]]]:
        rows = [
            (s.module, s.ratio, s.probability, evidence_lines(s.module, s.findings))
            for s in self.steps
        ]
        if self.prior_odds is None:
            return rows
        prior = [f"odds of 1 to {number(1 / self.prior_odds)} for a random pair"]
        return [
            ("prior", None, _probability(self.prior_odds), prior),
            *rows,
            ("total", self.score, self.probability, []),
        ]

    def to_table(self) -> pa.Table:
        """A row per module. For a trained model, the prior comes before and the total after."""
        modules, ratios, probabilities, evidence = zip(*self._rows(), strict=True)
        columns = [
            strings(modules),
            floats(ratios),
            floats(probabilities),
            strings(["; ".join(lines) for lines in evidence]),
        ]
        return pa.Table.from_arrays(columns, ["module", "ratio", "probability", "evidence"])

    def to_frame(self) -> pd.DataFrame:
        """`to_table`, as a data frame."""
        return self.to_table().to_pandas()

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
        """The headline and a table of the steps, as a terminal of this width shows them."""
        if self.prior_odds is None:
            lines = [line for *_, evidence in self._rows() for line in evidence]
            return escape_controls("\n".join([self.headline, "", *lines]))
        rows = []
        for module, ratio, probability, evidence in self._rows():
            first, *others = evidence or [""]
            rows.append([module, ratio, percent(probability), first])
            rows += [["", "", "", line] for line in others]
        table = text_table(["module", "ratio", "alone", "evidence"], rows, max(width, 60))
        key = "The ratios multiply to the total. 'Alone' is the probability from one module."
        return "\n\n".join([escape_controls(self.headline), table, key])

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
    """Explain the pair of these two names or aliases."""
    pair = run.find([one, other])
    names = [run.proteome.names[protein] for protein in pair]
    if pair[0] == pair[1]:
        raise InputError(f"{one!r} and {other!r} are both {names[0]}. Name two different proteins.")
    state, a, b = run.state, pair[:1], pair[1:]
    score, prior = state.scorer.at(a, b), state.scorer.prior_odds
    factors = state.scorer.explain(int(a[0]), int(b[0]), run.proteome.names)

    def probability(ratio: float) -> float | None:
        return None if prior is None else _probability(prior * ratio)

    def step(factor: Factor) -> Step:
        alone = None if factor.module == "adjustment" else probability(factor.ratio)
        return Step(factor.module, _unless_missing(factor.ratio), alone, factor.findings)

    proteins = run.proteome.proteins
    rows = [proteins.slice(protein, 1).to_pylist()[0] for protein in pair]
    return Explanation(
        protein_a=names[0],
        protein_b=names[1],
        about={row.pop("protein"): {k: v for k, v in row.items() if v} for row in rows},
        rank=int(run.ranks(a, b, score)[0]) or None,
        score=_unless_missing(score[0]),
        probability=probability(float(score[0])),
        prior_odds=prior,
        known=bool(state.known.holds(a, b)[0]),
        reported=bool(state.reported.holds(a, b)[0]),
        steps=tuple(map(step, factors)),
    )
