"""Train the default model: cross-fitted features, an additive gate, then boosted trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ppidask.arrays import Array, Floats, Ids, logarithm
from ppidask.errors import InputError
from ppidask.evidence.signals import Signal
from ppidask.features import Feature
from ppidask.features.products import listing
from ppidask.inputs import Inputs
from ppidask.model.additive import bins_for, fit_ratios
from ppidask.model.crossfit import CrossFit, gather_signals, module_of
from ppidask.model.forest import grow_forest
from ppidask.model.gated import GATE, GatedModel, GatedScorer
from ppidask.model.lookups import Lookup, by_module
from ppidask.model.product import ProductScorer
from ppidask.model.samples import HardNegatives, Sample, random_negatives
from ppidask.model.sampling import evidence_of
from ppidask.model.scorer import ModelCard, RatioTable
from ppidask.model.training import Draft, Map, NetworkPlan, Trained, nothing_shared
from ppidask.settings import ModelSettings
from ppidask.topology.transitive import TRANSITIVE, Transitive

PASSING_PER_PROTEIN = 100
"""The gate passes this many pairs for each protein, so the trees' cost grows with n and not n²."""

_MOST_POSITIVES = 60_000
_TABLE_BINS, _TREE_BINS = 9, 29
_FITTED_JOINTLY = 32  # a joint fit costs the cube of its features
_NETWORK_CUTOFF = 1.0
PROFILE = "expression: in "


def _lookups(
    names: Sequence[str], positives: Sample, negatives: Sample, neutral_missing: bool = True
) -> tuple[Lookup, ...]:
    """Fit these features' ratios jointly."""
    if not names:
        return ()
    columns = [(positives.values[name], negatives.values[name]) for name in names]
    bins = [bins_for(name, *both, _TABLE_BINS) for name, both in zip(names, columns, strict=True)]
    states = [part.states(np.concatenate(both)) for part, both in zip(bins, columns, strict=True)]
    tables = fit_ratios(states, [part.n_states for part in bins], len(positives), neutral_missing)
    return tuple(Lookup(module_of(b.feature), (b,), t) for b, t in zip(bins, tables, strict=True))


def _limit(lookups: Sequence[Lookup], known: Sample, random: Sample) -> float:
    """The highest ratio that the pairs reaching it bear out, which a product overshoots."""
    positives, negatives = np.sort(known.product(lookups)), np.sort(random.product(lookups))
    above = len(positives) - np.searchsorted(positives, positives)
    false_above = len(negatives) - np.searchsorted(negatives, positives)
    shown = (above / len(positives)) / ((false_above + 1) / (len(negatives) + 1))
    return float(np.minimum(positives, shown).max(initial=1))


def _threshold(gate: Sequence[Lookup], random: Sample, n_proteins: int) -> float:
    passing = PASSING_PER_PROTEIN / ((n_proteins - 1) / 2)
    if passing >= 1:
        return 0.0
    return float(np.quantile(random.product(gate), 1 - passing, method="lower"))


def _plan(model: GatedModel, features: dict[str, Feature], a: Ids, b: Ids) -> NetworkPlan:
    used = {lookup.bins[0].feature: features[lookup.bins[0].feature] for lookup in model.portable}
    preliminary = ProductScorer(model.portable, used, prior_odds=1)
    return NetworkPlan(preliminary, _NETWORK_CUTOFF, model.network_partners, a, b)


def begin(inputs: Inputs, settings: ModelSettings, modules: list[str], map_: Map) -> Draft:
    known, signals = inputs.known, gather_signals(evidence_of(inputs, settings), modules, map_)
    if not signals:
        raise InputError(f"model.modules: {', '.join(modules)} found no usable evidence.")
    crossfit = CrossFit.of(signals, inputs, settings.seed, map_)
    everyone = Sample.of(crossfit, known.a, known.b, crossfit.fold_of_known, 1)
    random = random_negatives(crossfit, inputs, settings)
    some = np.sort(np.random.default_rng(settings.seed).permutation(len(known))[:_MOST_POSITIVES])
    positives = everyone[some]

    in_gate = [name for name, signal in signals.items() if signal.gate] or list(signals)
    groups = [(in_gate, False), ([name for name in in_gate if not signals[name].uses_known], True)]
    for names in ([name for name in signals if module_of(name) == m] for m in modules):
        groups += [
            (names[i : i + _FITTED_JOINTLY], True) for i in range(0, len(names), _FITTED_JOINTLY)
        ]
    gate, portable, *own = map_(lambda g: _lookups(g[0], positives, random, g[1]), groups)
    threshold = _threshold(gate, random, inputs.n_proteins)
    model = GatedModel(gate, sum(own, ()), portable, settings.network_partners, threshold)

    drawing = HardNegatives.plan(model, random, inputs, crossfit.effort)
    hard = drawing.draw(model, crossfit, inputs, settings)
    rest = _SecondStep(inputs, settings, crossfit, model, drawing, everyone, some, random, hard)
    if TRANSITIVE not in modules or not portable:
        return Draft(None, rest.finish)
    a, b = np.r_[everyone.a, random.a, hard.a], np.r_[everyone.b, random.b, hard.b]
    return Draft(_plan(model, crossfit.whole, a, b), rest.finish)


@dataclass(frozen=True)
class _SecondStep:
    """`positives` are the positions in `known` of the pairs to train on."""

    inputs: Inputs
    settings: ModelSettings
    crossfit: CrossFit
    model: GatedModel
    drawing: HardNegatives
    known: Sample
    positives: Array
    random: Sample
    hard: Sample

    def finish(self, transitive: Floats | None) -> Trained:
        model, features = self.model, self.crossfit.whole
        known, random, hard = samples = self.known, self.random, self.hard
        if transitive is not None:
            parts = np.split(transitive, np.cumsum([len(known), len(random)]))
            known, random, hard = (
                sample.with_values({TRANSITIVE: part})
                for sample, part in zip(samples, parts, strict=True)
            )
            own = _lookups([TRANSITIVE], known[self.positives], random)
            model, features = (
                replace(model, own=model.own + own),
                features | {TRANSITIVE: Transitive()},
            )
        limits = {m: _limit(own, known, random) for m, own in by_module(model.own).items()}
        model = replace(model, limits=limits)
        model = self._with_forest(model, known[self.positives], hard)
        others = random[random.product(model.gate) <= model.threshold] + hard
        derived = [name for name, signal in self.crossfit.signals.items() if signal.uses_known]
        as_new = self.crossfit.map(lambda name: features[name].at(others.a, others.b), derived)
        new = others.with_values(dict(zip(derived, as_new, strict=True)))
        known_scores, scores, new_scores = self.crossfit.map(
            lambda sample: sample.score(model), [known, others, new]
        )
        model = replace(model, new_pair_factor=self._shrinkage(scores, new_scores, others.weight))
        held_out = {name: known.values[name] for name in derived}
        scorer = GatedScorer(model, features, self.inputs.known, held_out, self.settings.prior_odds)
        tables = tuple(_table(lookup, known, random) for lookup in model.own)
        card = ModelCard(
            "default", scorer.modules, tables, known_scores, scores, others.weight, True
        )
        return Trained(scorer, model, card)

    def _with_forest(self, model: GatedModel, positives: Sample, hard: Sample) -> GatedModel:
        passed = positives[positives.product(model.gate) > model.threshold]
        if not (len(passed) and len(hard)):
            return model
        both, split = passed + hard, len(passed)
        gate = both.product(model.gate)
        columns = both.values | {GATE: gate}
        bins = tuple(bins_for(k, v[:split], v[split:], _TREE_BINS) for k, v in columns.items())
        model = replace(model, forest_bins=bins)
        states = model.forest_states(gate, columns.__getitem__)
        # The odds among the drawn pairs are the ratio times this.
        offset = logarithm(len(positives) / self.random.weight.sum() / self.drawing.chance(gate))
        is_positive = np.arange(len(both)) < split
        capped = self.crossfit.effort.capped
        forest = grow_forest(gate, states, is_positive, offset, self.settings.seed, capped)
        return replace(model, forest=forest)

    def _shrinkage(self, in_fold: Floats, as_new: Floats, weight: Floats) -> float:
        """A new pair sees all known pairs, not four fifths as in training, so it scores high.

        The mean likelihood ratio of negatives cannot depend on that. Capping it at even odds keeps
        a few pairs from deciding the mean.
        """
        cap = weight.sum() / len(self.known)
        means = [float((weight * np.minimum(scores, cap)).sum()) for scores in (in_fold, as_new)]
        return float(np.clip(means[0] / means[1], 0.5, 1))


def _table(lookup: Lookup, known: Sample, random: Sample) -> RatioTable:
    (bins,) = lookup.bins
    states = (bins.states(sample.values[bins.feature]) for sample in (known, random))
    counts = (np.bincount(of, minlength=bins.n_states).astype(np.float32) for of in states)
    return RatioTable(lookup.module, bins.feature, bins.state_names(), lookup.ratios, *counts)


def _under_saved_names(signals: dict[str, Signal], wanted: list[str]) -> dict[str, str]:
    """The job's name for each wanted profile that it has under another name.

    Profiles are named after their files. If as many are missing as are new, they were renamed.
    """
    missing = [name for name in wanted if name.startswith(PROFILE) and name not in signals]
    new = [name for name in signals if name.startswith(PROFILE) and name not in wanted]
    return dict(zip(missing, new, strict=True)) if len(missing) == len(new) else {}


def reuse(
    model: GatedModel, inputs: Inputs, settings: ModelSettings, modules: list[str], map_: Map
) -> Draft:
    """Apply the whole model if the job has all its evidence, and else the portable part of it."""
    known, signals = inputs.known, gather_signals(evidence_of(inputs, settings), modules, map_)
    signals = {name: s for name, s in signals.items() if len(known) or not s.uses_known}
    wanted = [lookup.bins[0].feature for lookup in model.own]
    renamed = _under_saved_names(signals, wanted)
    signals |= {saved: signals[given] for saved, given in renamed.items()}
    notes = [
        f"The profile {given.removeprefix(PROFILE)!r} takes the place of the model's "
        f"{saved.removeprefix(PROFILE)!r}."
        for saved, given in renamed.items()
    ]
    if lacking := [name for name in wanted if name not in {*signals, *modules}]:
        shared = tuple(lookup for lookup in model.portable if lookup.bins[0].feature in signals)
        if not shared:
            raise nothing_shared(lookup.module for lookup in model.portable)
        wanted = [lookup.bins[0].feature for lookup in shared]
        model = GatedModel(shared, shared, shared, model.network_partners)
        present = set(map(module_of, signals))
        causes = (name if module_of(name) in present else module_of(name) for name in lacking)
        notes = [
            "The model's trees, and its features that read known pairs, are left out, because "
            f"this job lacks evidence that they were trained on: {listing(dict.fromkeys(causes))}."
        ]
    signals = {name: signal for name, signal in signals.items() if name in wanted}
    crossfit = CrossFit.of(signals, inputs, settings.seed, map_)
    derived = [name for name, signal in signals.items() if signal.uses_known]
    held_out = crossfit.values(known.a, known.b, crossfit.fold_of_known, derived)

    def finish(transitive: Floats | None) -> Trained:
        features = crossfit.whole | ({} if transitive is None else {TRANSITIVE: Transitive()})
        scorer = GatedScorer(model, features, known, held_out, settings.prior_odds)
        return Trained(scorer, model, notes=tuple(notes))

    none = np.empty(0, np.int32)
    return Draft(_plan(model, crossfit.whole, none, none) if TRANSITIVE in wanted else None, finish)
