"""Train the default model: cross-fitted features, an additive gate, then boosted trees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ppidask.arrays import Floats, Ids, logarithm
from ppidask.errors import InputError
from ppidask.evidence.signals import Signal
from ppidask.features import Feature
from ppidask.features.wording import listing
from ppidask.inputs import Inputs
from ppidask.labels import DRAWN, Labels
from ppidask.model.crossfit import CrossFit, Sample, gather_signals, module_of
from ppidask.model.folds import folds_of_known
from ppidask.model.forest import grow_forest
from ppidask.model.gated import GATE, GatedModel, GatedScorer
from ppidask.model.hard_negatives import HardNegatives
from ppidask.model.logistic import bins_for, fit_ratios
from ppidask.model.lookups import Lookup, by_module
from ppidask.model.negatives import count_negatives, evidence_of, sample_negatives
from ppidask.model.product import ProductScorer
from ppidask.model.scorer import ModelCard, RatioTable
from ppidask.model.training import Compute, Trained, nothing_shared
from ppidask.settings import ModelSettings
from ppidask.topology.transitive import TRANSITIVE, Transitive

PASSING_PER_PROTEIN = 100
"""The gate passes this many pairs for each protein, so the trees' cost grows with n and not n²."""

_MOST_POSITIVES = 60_000
_RANDOM_NEGATIVES = 200_000
_MOST_HARD_NEGATIVES, _HARD_PER_KNOWN = 160_000, 12
_TABLE_BINS, _TREE_BINS = 9, 29
_FITTED_JOINTLY = 32  # a joint fit costs the cube of its features
_NETWORK_CUTOFF = 1.0
_PROFILE = "expression: in "


@dataclass(frozen=True)
class _Budget:
    """How much work training may do. `capped` is explained at `forest.grow_forest`."""

    n_folds: int
    searched_pairs: int
    least_hard_negatives: int
    capped: bool

    @classmethod
    def of(cls, signals: dict[str, Signal]) -> _Budget:
        if set(map(module_of, signals)) == {"network"}:  # its features are cheap
            return cls(10, 320_000_000, 160_000, capped=True)
        return cls(5, 40_000_000, 10_000, capped=False)


def _known_labels(inputs: Inputs, n_folds: int, seed: int) -> Labels:
    fold = folds_of_known(inputs, n_folds, f"cross-fit {seed}")
    return Labels.of(inputs.known.a, inputs.known.b, positive=True, fold=fold)


def _fit_lookups(
    names: Sequence[str], sample: Sample, neutral_missing: bool = True
) -> tuple[Lookup, ...]:
    """Fit these features' ratios jointly."""
    if not names:
        return ()
    positive, columns = sample.labels.positive, [sample.values[name] for name in names]
    named = zip(names, columns, strict=True)
    bins = [bins_for(name, each[positive], each[~positive], _TABLE_BINS) for name, each in named]
    states = [part.states(each) for part, each in zip(bins, columns, strict=True)]
    tables = fit_ratios(states, [part.n_states for part in bins], sample.labels, neutral_missing)
    return tuple(Lookup(module_of(b.feature), (b,), t) for b, t in zip(bins, tables, strict=True))


def _largest_supported(lookups: Sequence[Lookup], known: Sample, random: Sample) -> float:
    """The largest ratio that the training pairs support. Correlated features multiply to more."""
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


def _predict_network(
    model: GatedModel, features: dict[str, Feature], compute: Compute
) -> Callable[[Ids, Ids], Floats]:
    assert compute.predict_network
    used = {lookup.bins[0].feature: features[lookup.bins[0].feature] for lookup in model.portable}
    preliminary = ProductScorer(model.portable, used, prior_odds=1)
    return compute.predict_network(preliminary, _NETWORK_CUTOFF, model.network_partners)


def _fit_gate(
    crossfit: CrossFit, training: Sample, random: Sample, inputs: Inputs, settings: ModelSettings
) -> GatedModel:
    """The model without its trees."""
    signals = crossfit.signals
    in_gate = [name for name, signal in signals.items() if signal.gate] or list(signals)
    groups = [(in_gate, False), ([name for name in in_gate if not signals[name].uses_labels], True)]
    for module in dict.fromkeys(map(module_of, signals)):
        names = [name for name in signals if module_of(name) == module]
        starts = range(0, len(names), _FITTED_JOINTLY)
        groups += [(names[start : start + _FITTED_JOINTLY], True) for start in starts]
    gate, portable, *own = crossfit.map(lambda g: _fit_lookups(g[0], training, g[1]), groups)
    return GatedModel(
        gate,
        sum(own, ()),
        portable,
        settings.network_partners,
        _threshold(gate, random, inputs.n_proteins),
        versions={name: signal.version for name, signal in signals.items()},
        learned=crossfit.learned,
    )


def _with_forest(
    model: GatedModel, passed: Sample, odds: Callable[[Floats], Floats], seed: int, capped: bool
) -> GatedModel:
    """`odds` gives, by gate score, the odds among the `passed` pairs when the true ratio is 1."""
    positive = passed.labels.positive
    if positive.all() or not positive.any():
        return model
    gate = passed.product(model.gate)
    columns = passed.values | {GATE: gate}
    bins = tuple(bins_for(k, v[positive], v[~positive], _TREE_BINS) for k, v in columns.items())
    model = replace(model, forest_bins=bins)
    states = model.forest_states(gate, columns.__getitem__)
    forest = grow_forest(gate, states, positive, logarithm(odds(gate)), seed, capped)
    return replace(model, forest=forest)


def _new_pair_factor(in_fold: Floats, as_new: Floats, population: Floats, n_known: int) -> float:
    """A new pair sees all known pairs, not four fifths as in training, so it scores high.

    The mean likelihood ratio of negatives cannot depend on that. Capping it at even odds keeps
    a few pairs from deciding the mean.
    """
    cap = population.sum() / n_known
    means = [float((population * np.minimum(scores, cap)).sum()) for scores in (in_fold, as_new)]
    return float(np.clip(means[0] / means[1], 0.5, 1))


def _ratio_table(lookup: Lookup, known: Sample, random: Sample) -> RatioTable:
    (bins,) = lookup.bins
    states = (bins.states(sample.values[bins.feature]) for sample in (known, random))
    counts = (np.bincount(of, minlength=bins.n_states).astype(np.float32) for of in states)
    return RatioTable(lookup.module, bins.feature, bins.state_names(), lookup.ratios, *counts)


def train(inputs: Inputs, settings: ModelSettings, modules: list[str], compute: Compute) -> Trained:
    """Train the default model with these modules."""
    signals = gather_signals(evidence_of(inputs, settings), modules, compute.map)
    if not signals:
        raise InputError(f"model.modules: {', '.join(modules)} found no usable evidence.")
    budget, seed, n = _Budget.of(signals), settings.seed, inputs.n_proteins
    positives = _known_labels(inputs, budget.n_folds, seed)
    drawn = sample_negatives(inputs, settings, most=_RANDOM_NEGATIVES)
    fold = np.arange(len(drawn)) % budget.n_folds
    negatives = Labels.of(drawn.a, drawn.b, positive=False, origin=DRAWN, fold=fold)
    crossfit = CrossFit.of(
        signals, positives + negatives, budget.n_folds, inputs, seed, compute.map
    )
    known = crossfit.sample(positives)
    random = crossfit.sample(negatives, count_negatives(inputs, settings) / len(drawn))
    some = np.sort(np.random.default_rng(seed).permutation(len(known))[:_MOST_POSITIVES])
    model = _fit_gate(crossfit, known[some] + random, random, inputs, settings)

    wanted = max(_HARD_PER_KNOWN * len(known), budget.least_hard_negatives)
    share = min(1.0, budget.searched_pairs / (n * (n - 1) / 2))
    plan = HardNegatives.plan(model, random, share, min(wanted, _MOST_HARD_NEGATIVES))
    hard, features = plan.draw(model, crossfit, inputs, settings), crossfit.whole

    if TRANSITIVE in modules and model.portable:
        every = known.labels + random.labels + hard.labels
        values = _predict_network(model, features, compute)(every.a, every.b)
        parts = np.split(values, np.cumsum([len(known), len(random)]))
        known, random, hard = (
            sample.with_values({TRANSITIVE: part})
            for sample, part in zip((known, random, hard), parts, strict=True)
        )
        model = replace(model, own=model.own + _fit_lookups([TRANSITIVE], known[some] + random))
        features = features | {TRANSITIVE: Transitive()}

    limits = {m: _largest_supported(own, known, random) for m, own in by_module(model.own).items()}
    passed = known[some][known[some].product(model.gate) > model.threshold] + hard
    base_odds = len(some) / random.population.sum()
    model = replace(model, limits=limits)
    model = _with_forest(model, passed, lambda g: base_odds / plan.chance(g), seed, budget.capped)

    others = random[random.product(model.gate) <= model.threshold] + hard
    a, b, derived = others.labels.a, others.labels.b, crossfit.from_labels
    as_new = compute.map(lambda name: features[name].at(a, b), derived)
    new = others.with_values(dict(zip(derived, as_new, strict=True)))
    known_scores, scores, new_scores = compute.map(
        lambda sample: model.score(sample.values.__getitem__, len(sample)), [known, others, new]
    )
    factor = _new_pair_factor(scores, new_scores, others.population, len(known))
    model = replace(model, new_pair_factor=factor)
    held_out = {name: known.values[name] for name in derived}
    scorer = GatedScorer(model, features, inputs.known, held_out, settings.prior_odds)
    tables = tuple(_ratio_table(lookup, known, random) for lookup in model.own)
    card = ModelCard(
        "default", scorer.modules, tables, known_scores, scores, others.population, True
    )
    return Trained(scorer, model, card)


def _renamed_profiles(signals: dict[str, Signal], wanted: list[str]) -> dict[str, str]:
    """The job's id for each wanted profile that it has under another name.

    Profiles are named after their files. If as many are missing as are new, they were renamed.
    """
    missing = [name for name in wanted if name.startswith(_PROFILE) and name not in signals]
    new = [name for name in signals if name.startswith(_PROFILE) and name not in wanted]
    return dict(zip(missing, new, strict=True)) if len(missing) == len(new) else {}


def reuse(
    model: GatedModel, inputs: Inputs, settings: ModelSettings, modules: list[str], compute: Compute
) -> Trained:
    """Apply the whole model if the job has all its evidence, and else the portable part of it."""
    signals = gather_signals(evidence_of(inputs, settings), modules, compute.map)
    signals = {name: s for name, s in signals.items() if len(inputs.known) or not s.reads_network}
    wanted = [lookup.bins[0].feature for lookup in model.own]
    renamed = _renamed_profiles(signals, wanted)
    signals |= {saved: signals[given] for saved, given in renamed.items()}
    if changed := [k for k, s in signals.items() if model.versions.get(k, s.version) != s.version]:
        raise InputError(
            f"model.reuse: this version of ppidask defines {listing(changed)} in another way than "
            "the one that trained the model. Train it again, or leave that evidence out."
        )
    notes = [
        f"The profile {given.removeprefix(_PROFILE)!r} takes the place of the model's "
        f"{saved.removeprefix(_PROFILE)!r}."
        for saved, given in renamed.items()
    ]
    if lacking := [name for name in wanted if name not in {*signals, *modules}]:
        shared = tuple(lookup for lookup in model.portable if lookup.bins[0].feature in signals)
        if not shared:
            raise nothing_shared(lookup.module for lookup in model.portable)
        wanted = [lookup.bins[0].feature for lookup in shared]
        versions = {name: signals[name].version for name in wanted}
        model = GatedModel(shared, shared, shared, model.network_partners, versions=versions)
        present = set(map(module_of, signals))
        causes = (name if module_of(name) in present else module_of(name) for name in lacking)
        notes = [
            "The model's trees, and its features that read known pairs, are left out, because "
            f"this job lacks evidence that they were trained on: {listing(dict.fromkeys(causes))}."
        ]
    signals = {name: signal for name, signal in signals.items() if name in wanted}
    n_folds, seed = _Budget.of(signals).n_folds, settings.seed
    known = _known_labels(inputs, n_folds, seed)
    crossfit = CrossFit.of(signals, known, n_folds, inputs, seed, compute.map, model.learned)
    held_out, features = crossfit.values(known, crossfit.from_labels), crossfit.whole
    if TRANSITIVE in wanted:
        _predict_network(model, features, compute)
        features = features | {TRANSITIVE: Transitive()}
    scorer = GatedScorer(model, features, inputs.known, held_out, settings.prior_odds)
    return Trained(scorer, model, notes=tuple(notes))
