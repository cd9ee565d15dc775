"""What is compared: models, network methods and score files, each fitted afresh to a fold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

from ppidask.engine.pipeline import Fitted, NetworkMethod, fit, fit_untrained
from ppidask.engine.session import Session
from ppidask.engine.tiles import Blocks
from ppidask.errors import InputError
from ppidask.features.products import ListedPairs
from ppidask.inputs import Inputs
from ppidask.job import Job
from ppidask.kernels.sparse import symmetric
from ppidask.model.scorer import Untrained
from ppidask.pairs import Pairs
from ppidask.settings import MethodSettings, ModelSettings, Negatives
from ppidask.topology.methods import LEARNED, find_method
from ppidask.topology.transitive import TRANSITIVE

PAPER, DEGREE_PRODUCT = "paper", "degree-product"
MOST_MODULES_IN_EVERY_SUBSET = 5


@dataclass(frozen=True)
class ComparedModel:
    """A model, network method or score file, and how to fit it to training inputs.

    `fit` also takes the fold, or None for all known pairs. An `optional` model that the job cannot
    train is left out with a note. One that is `folds_only` has no scores outside the folds.
    """

    name: str
    fit: Callable[[Session, Inputs, Blocks, int | None], Fitted]
    optional: bool = False
    folds_only: bool = False


def trained_model(name: str, settings: ModelSettings, optional: bool = False) -> ComparedModel:
    """A preset, trained with these settings."""
    return ComparedModel(
        name, lambda session, inputs, blocks, _: fit(session, inputs, settings, blocks), optional
    )


def network_method(
    name: str, settings: MethodSettings, model: ModelSettings, title: str | None = None
) -> ComparedModel:
    """A method of `network`. `model` trains the method `learned`."""
    if name != LEARNED:
        find_method(name)

    def fit_method(session: Session, inputs: Inputs, blocks: Blocks, _: int | None) -> Fitted:
        return NetworkMethod.of(name, inputs, settings, model).fit(session, blocks)

    return ComparedModel(title or name, fit_method)


def _score_files(name: str, files: Sequence[Pairs]) -> ComparedModel:
    def fit_listed(session: Session, inputs: Inputs, blocks: Blocks, fold: int | None) -> Fitted:
        pairs = files[fold if fold and len(files) > 1 else 0]
        listed = ListedPairs(symmetric(pairs.a, pairs.b, inputs.n_proteins, pairs.score), None)
        return fit_untrained(session, Untrained(name, listed), blocks, None)

    return ComparedModel(name, fit_listed, folds_only=len(files) > 1)


def model_name(job: Job) -> str:
    """What the results call the job's own model."""
    return "reused model" if job.model.reuse else job.model.preset


def compared_models(job: Job, scores: dict[str, list[Pairs]]) -> list[ComparedModel]:
    """The job's model, the two baselines, and whatever else the job names."""
    plain = ModelSettings(prior_odds=job.model.prior_odds, seed=job.model.seed)
    models = [trained_model(model_name(job), job.model)]
    if model_name(job) != PAPER:
        models.append(
            trained_model(PAPER, plain.model_copy(update={"preset": PAPER}), optional=True)
        )
    for name in dict.fromkeys([DEGREE_PRODUCT, *job.evaluate.methods]):
        models.append(network_method(name, job.method, plain))
    if taken := scores.keys() & {model.name for model in models}:
        raise InputError(f"evaluate.scores.{min(taken)}: a model has that name. Choose another.")
    return models + [_score_files(name, files) for name, files in scores.items()]


def ablations(settings: ModelSettings, modules: Sequence[str]) -> list[ComparedModel]:
    """Every subset of a few modules; of more, each alone and all but each."""
    few = len(modules) <= MOST_MODULES_IN_EVERY_SUBSET
    sizes = range(1, len(modules)) if few else (1, len(modules) - 1)
    models = []
    for subset in (subset for size in sizes for subset in combinations(modules, size)):
        name = " + ".join(subset)
        if not few and len(subset) > 1:
            name = f"all but {min({*modules} - {*subset})}"
        if subset != (TRANSITIVE,):  # its network is predicted by the other modules
            models.append(
                trained_model(name, settings.model_copy(update={"modules": subset}), True)
            )
    return models


def other_negatives(settings: ModelSettings, ratios: Sequence[float]) -> list[ComparedModel]:
    """The job's model, trained on each other kind and ratio of negatives."""
    choices = [Negatives(kind="random", ratio=ratio) for ratio in ratios]
    choices.append(Negatives(kind="localization", ratio=settings.negatives.ratio))
    return [
        trained_model(
            negatives_name(choice), settings.model_copy(update={"negatives": choice}), True
        )
        for choice in dict.fromkeys(choices)
        if choice != settings.negatives
    ]


def negatives_name(negatives: Negatives) -> str:
    """Such as "random 100:1"."""
    return f"{negatives.kind} {negatives.ratio:g}:1"
