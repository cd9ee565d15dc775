"""Train the default model: cross-fitted features, an additive gate, then boosted trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ppidask.arrays import Array, Floats, Ids
from ppidask.features.products import chosen_cells
from ppidask.inputs import Inputs
from ppidask.job.model import ModelSettings
from ppidask.model.additive import bins_for, fit_ratios
from ppidask.model.crossfit import N_FOLDS, CrossFit, gather_signals, module_of
from ppidask.model.forest import grow_forest
from ppidask.model.gated import GATE, GatedModel, GatedScorer
from ppidask.model.lookups import Lookup, product, product_tile
from ppidask.model.product import ProductScorer
from ppidask.model.sampling import never_negative, sample_negatives
from ppidask.model.scorer import ModelCard, RatioTable
from ppidask.model.training import Draft, Map, NetworkPlan, Trained, nothing_shared
from ppidask.topology.transitive import TRANSITIVE, Transitive

PASSING_PER_PROTEIN = 120
"""The gate passes this many pairs for each protein, so the trees' cost grows with n and not n²."""

_RANDOM_NEGATIVES = 200_000
_HARD_NEGATIVES = 150_000
_MOST_POSITIVES = 60_000
_SEARCHED_PAIRS = 40_000_000
_PATCH = (64, 1024)
_LEAST_POSITIVES_FOR_TREES = 200
_NETWORK_CUTOFF = 1.0


@dataclass(frozen=True)
class _Sample:
    """Training pairs with the values from their folds. `weight` is how many pairs each stands for."""

    a: Ids
    b: Ids
    values: dict[str, Floats]
    weight: Floats

    def __getitem__(self, which: Array) -> _Sample:
        values = {name: column[which] for name, column in self.values.items()}
        return _Sample(self.a[which], self.b[which], values, self.weight[which])

    def score(self, lookups: Sequence[Lookup]) -> Floats:
        return product(lookups, self.values.__getitem__, len(self.a))


def _measured(crossfit: CrossFit, a: Ids, b: Ids, fold: Ids, weight: Array | float) -> _Sample:
    weights = np.broadcast_to(weight, a.shape).astype(np.float32)
    return _Sample(a, b, crossfit.values(a, b, fold, crossfit.signals), weights)


def _lookups(
    names: Sequence[str], positives: _Sample, negatives: _Sample, neutral_missing: bool = True
) -> tuple[Lookup, ...]:
    """Fit these features' ratios jointly."""
    if not names:
        return ()
    columns = [(positives.values[name], negatives.values[name]) for name in names]
    bins = [bins_for(name, *both, most=9) for name, both in zip(names, columns, strict=True)]
    states = [part.states(np.concatenate(both)) for part, both in zip(bins, columns, strict=True)]
    sizes = [part.n_states for part in bins]
    tables = fit_ratios(states, sizes, len(positives.a), neutral_missing)
    return tuple(Lookup(module_of(b.feature), (b,), t) for b, t in zip(bins, tables, strict=True))


def _hard_negatives(
    crossfit: CrossFit, model: GatedModel, inputs: Inputs, settings: ModelSettings, typical: float
) -> _Sample:
    """Sample the pairs that pass the gate, the likelier the higher they score.

    Random pairs would hold too few, so patches spread evenly over all pairs are searched.
    """
    n, (height, width) = inputs.n_proteins, _PATCH
    patches = [(top, left) for top in range(0, n, height) for left in range(top, n, width)]
    share = min(1.0, _SEARCHED_PAIRS / (n * (n - 1) / 2))
    spread = (np.arange(len(patches)) * (5**0.5 - 1) / 2 + settings.seed / np.pi) % 1 / share
    barred = never_negative(inputs)

    def search(fold: int) -> list[Array]:
        found = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
        for index in np.flatnonzero((spread * N_FOLDS).astype(int) == fold):
            top, left = patches[index]
            rows, cols = slice(top, min(top + height, n)), slice(left, min(left + width, n))
            gate = product_tile(model.gate, crossfit.folds[fold], rows, cols)
            cells, a, b = chosen_cells(gate > model.threshold, rows, cols)
            found.append((a, b, gate.take(cells)))
        a, b, gate = map(np.concatenate, zip(*found, strict=True))
        keep = (a < b) & ~barred.holds(a, b)
        return [a[keep], b[keep], gate[keep], np.full(keep.sum(), fold, np.int32)]

    a, b, gate, fold = map(np.concatenate, zip(*crossfit.map(search, range(N_FOLDS)), strict=True))
    chance = np.minimum(gate / typical, 1)
    keep = np.flatnonzero(np.random.default_rng(settings.seed).random(len(a)) < chance)
    keep = keep[np.argsort(a[keep], kind="stable")]
    return _measured(crossfit, a[keep], b[keep], fold[keep], 1 / (share * chance[keep]))


def begin(inputs: Inputs, settings: ModelSettings, modules: list[str], map_: Map) -> Draft:
    known, n = inputs.known, inputs.n_proteins
    n_others = n * (n - 1) / 2 - len(known)
    signals = gather_signals(inputs, modules, map_)
    crossfit = CrossFit.of(signals, inputs, settings.seed, map_)
    drawn = sample_negatives(inputs, settings, _RANDOM_NEGATIVES)
    everyone = _measured(crossfit, known.a, known.b, crossfit.fold_of_known, 1)
    fold = (np.arange(len(drawn)) % N_FOLDS).astype(np.int32)
    random = _measured(crossfit, drawn.a, drawn.b, fold, n_others / len(drawn))
    some = np.sort(np.random.default_rng(settings.seed).permutation(len(known))[:_MOST_POSITIVES])
    positives = everyone[some]

    in_gate = [name for name, signal in signals.items() if signal.gate] or list(signals)
    label_free = [name for name in in_gate if not signals[name].uses_known]
    groups = [(in_gate, False), (label_free, True)]
    groups += [([name for name in signals if module_of(name) == m], True) for m in modules]
    gate, portable, *own = map_(lambda g: _lookups(g[0], positives, random, g[1]), groups)

    random_gate = random.score(gate)
    passing = min(1.0, PASSING_PER_PROTEIN * n / n_others)
    threshold = float(np.quantile(random_gate, 1 - passing, method="lower")) if passing < 1 else 0.0
    model = GatedModel(gate, sum(own, ()), portable, settings.network_partners, threshold)
    share = min(1.0, _SEARCHED_PAIRS / (n * (n - 1) / 2))
    passed = random_gate[random_gate > threshold]
    candidates = threshold * 2.0 ** (np.arange(60) / 4) if threshold else np.array([1e-9])
    expected = [share * n_others / len(drawn) * np.minimum(passed / c, 1).sum() for c in candidates]
    typical = float(
        candidates[min((np.array(expected) > _HARD_NEGATIVES).sum(), len(candidates) - 1)]
    )
    hard = _hard_negatives(crossfit, model, inputs, settings, typical)

    samples = [everyone, random, hard]
    plan = None
    if TRANSITIVE in modules and portable:
        features = {name: crossfit.whole[name] for name in label_free}
        preliminary = ProductScorer(portable, features, settings.prior_odds)
        a, b = np.concatenate([s.a for s in samples]), np.concatenate([s.b for s in samples])
        plan = NetworkPlan(preliminary, _NETWORK_CUTOFF, settings.network_partners, a, b)

    def finish(values: Floats | None) -> Trained:
        features, final = dict(crossfit.whole), model
        if values is not None:
            features[TRANSITIVE] = Transitive()
            for sample, part in zip(
                samples, np.split(values, np.cumsum([len(s.a) for s in samples])), strict=False
            ):
                sample.values[TRANSITIVE] = part
            final = replace(final, own=final.own + _lookups([TRANSITIVE], everyone[some], random))
        positives = everyone[some]
        positives = positives[positives.score(gate) > threshold]
        if len(positives.a) >= _LEAST_POSITIVES_FOR_TREES and len(hard.a):
            both = {k: np.r_[positives.values[k], hard.values[k]] for k in features}
            both[GATE] = np.r_[positives.score(gate), hard.score(gate)]
            split = len(positives.a)
            bins = tuple(bins_for(k, v[:split], v[split:], most=29) for k, v in both.items())
            final = replace(final, forest_bins=bins)
            chance = share * np.minimum(both[GATE] / typical, 1)
            offset = np.log(both[GATE] * (len(some) / n_others) / chance)
            states = final.forest_states(both[GATE], both.__getitem__)
            forest = grow_forest(states, np.arange(len(offset)) < split, offset, settings.seed, 2)
            final = replace(final, forest=forest)
        held_out = {name: everyone.values[name] for name in signals if signals[name].uses_known}
        scorer = GatedScorer(final, features, known, held_out, settings.prior_odds)
        return Trained(scorer, final, _card(final, everyone, random, hard))

    return Draft(plan, finish)


def _card(model: GatedModel, known: _Sample, random: _Sample, hard: _Sample) -> ModelCard:
    def final(sample: _Sample) -> Floats:
        score = sample.score(model.gate)
        passed = score > model.threshold
        score[passed] = model.refined(score[passed], sample[passed].values.__getitem__)
        return score

    def table(lookup: Lookup) -> RatioTable:
        (bins,) = lookup.bins
        counts = (
            np.bincount(bins.states(s.values[bins.feature]), minlength=bins.n_states).astype(
                np.float32
            )
            for s in (known, random)
        )
        return RatioTable(lookup.module, bins.feature, bins.state_names(), lookup.ratios, *counts)

    gate = random.score(model.gate)
    stopped = gate <= model.threshold
    return ModelCard(
        "default",
        tuple(dict.fromkeys(lookup.module for lookup in model.own)),
        tuple(map(table, model.own)),
        final(known),
        np.r_[gate[stopped], final(hard)],
        np.r_[random.weight[stopped], hard.weight],
        cross_fitted=True,
        notes=(),
    )


def reuse(
    model: GatedModel, inputs: Inputs, settings: ModelSettings, modules: list[str], map_: Map
) -> Draft:
    signals = gather_signals(inputs, modules, map_)
    signals = {k: s for k, s in signals.items() if len(inputs.known) or not s.uses_known}
    wanted = {lookup.bins[0].feature for lookup in model.own}
    whole = wanted <= {*signals, *modules}
    if not whole:
        portable = tuple(x for x in model.portable if x.bins[0].feature in signals)
        if not portable:
            raise nothing_shared(lookup.module for lookup in model.portable)
        wanted = {lookup.bins[0].feature for lookup in portable}
        model = GatedModel(portable, portable, portable, model.network_partners)
    signals = {name: signal for name, signal in signals.items() if name in wanted}
    crossfit, known = CrossFit.of(signals, inputs, settings.seed, map_), inputs.known
    derived = [name for name, signal in signals.items() if signal.uses_known]
    held_out = crossfit.values(known.a, known.b, crossfit.fold_of_known, derived)

    def finish(values: Floats | None) -> Trained:
        features = crossfit.whole | ({} if values is None else {TRANSITIVE: Transitive()})
        return Trained(GatedScorer(model, features, known, held_out, settings.prior_odds), model)

    if TRANSITIVE not in wanted:
        return Draft(None, finish)
    preliminary = ProductScorer(model.portable, crossfit.whole, settings.prior_odds)
    none = np.empty(0, np.int32)
    return Draft(
        NetworkPlan(preliminary, _NETWORK_CUTOFF, model.network_partners, none, none), finish
    )
