"""The order of an evaluation: every contender on every fold, then perhaps on all known pairs."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

import numpy as np
import pyarrow as pa

from ppidask.errors import InputError
from ppidask.evaluation import chen as priors
from ppidask.evaluation import models as contenders
from ppidask.evaluation import scott_barton as predictions
from ppidask.evaluation.chen import Profiles, ReferenceSets, compare
from ppidask.evaluation.external import Outside
from ppidask.evaluation.fits import Standing, Trial, Trials
from ppidask.evaluation.models import Contender
from ppidask.evaluation.splits import HELD_OUT, Split, assign_folds, hold_out, train_on_all
from ppidask.evaluation.summary import Results, plain, spread, summarise, validate
from ppidask.inputs import Inputs
from ppidask.job import Job
from ppidask.model.presets import check_trainable, choose_modules
from ppidask.pairs import Pairs, ScoredPairs


class Study:
    """Making one checks the job and computes nothing. `run` fills `tables` and gives the metrics.

    One split is examined closely: the first fold or, if anything asks for it, all known pairs.
    """

    def __init__(self, job: Job, inputs: Inputs, outside: Outside) -> None:
        self.job, self.inputs, self.outside = job, inputs, outside
        self.settings, self.model = job.evaluate, contenders.model_name(job)
        self.contenders = contenders.line_up(job, outside.scores)
        self.tables: dict[str, pa.Table] = {}
        self.notes: list[str] = []
        self.folds = self.whole = None
        if len(inputs.known) or not (job.model.reuse and outside.validation):
            check_trainable(inputs, job.model)
            self.folds = assign_folds(inputs, self.settings.folds, job.model.seed)
            smallest = hold_out(inputs, self.folds, int(np.bincount(self.folds).argmax()))
            check_trainable(smallest.inputs, job.model)
        if self._asks_for_whole():
            self.whole = train_on_all(inputs, outside.validation)
        self.variants = self._variants()
        self.priors, self._results = [], Results()
        if "priors" in self.settings.studies:
            self.priors = priors.prior_contenders(job, inputs)
            self._results["homogeneity"] = priors.homogeneity(job, inputs)
        self._balanced: dict[str, Results] = {}
        self._best_epr: dict[str, Results] = {}

    def _asks_for_whole(self) -> bool:
        asked = "predictions" in self.settings.studies
        return bool(
            asked or self.outside.validation or self.outside.predictions or self.outside.genes
        )

    def _variants(self) -> dict[str, list[Contender]]:
        model, variants = self.job.model, {}
        if model.reuse and {"ablation", "negatives"} & {*self.settings.studies}:
            raise InputError(
                "evaluate.studies: ablation and negatives train the model again, and model.reuse "
                "trains nothing. Evaluate the job that the model came from."
            )
        if "ablation" in self.settings.studies:
            variants["ablation"] = contenders.ablations(model, choose_modules(self.inputs, model))
        if "negatives" in self.settings.studies:
            variants["negatives"] = contenders.other_negatives(model, self.settings.negative_ratios)
        return variants

    def run(self, trials: Trials) -> Results:
        self._trials, results = trials, self._results
        if self.folds is not None:
            self._cross_validate()
        if self.whole:
            references = self._references(self.whole) if self.whole.sought else None
            for contender in self.contenders if references else self.contenders[:1]:
                if not contender.folds_only:
                    self._try(contender, self.whole, references, closely=True)
            self._compare_priors(references)
        known = {"known": self.inputs.known} | self.outside.validation
        results["prior_odds"] = predictions.estimate_priors(known, self.inputs.n_proteins)
        results["reference_sets"] = compare(self._in_order(self._balanced))
        if profiles := self._profiles:
            sets = known if self.outside.trusted else self.outside.validation
            results["epr"] = {
                "best_pairs": self._in_order(self._best_epr),
                "sets": {name: profiles.epr(pairs) for name, pairs in sets.items()},
            }
        head = {
            "model": self.model,
            "proteins": self.inputs.n_proteins,
            "known": len(known["known"]),
        }
        metrics: Results = plain(head | results | {"notes": self.notes})
        return metrics

    def _in_order(self, results: Results) -> Results:
        names = [contender.name for contender in self.contenders + self.priors]
        return {name: results[name] for name in names if name in results}

    def _references(self, split: Split) -> ReferenceSets:
        return ReferenceSets(split, self.settings.reference_sets, self.job.model.seed)

    def _cross_validate(self) -> None:
        assert self.folds is not None
        known, names = self.inputs.known, pa.array(self.inputs.proteome.names, pa.string())
        ends = {"protein_a": names.take(known.a), "protein_b": names.take(known.b)}
        self.tables["folds"] = pa.table(ends | {"fold": self.folds + 1})
        groups = {"models": self.contenders, **self.variants}
        outcomes = defaultdict(list)
        for fold in range(self.settings.folds):
            split = hold_out(self.inputs, self.folds, fold)
            references = None if fold or self.outside.validation else self._references(split)
            for group, members in groups.items():
                # The quick ones go first, so that a method's missing input is reported at once.
                for contender in members[::-1]:
                    compared = group == "models"
                    closely = compared and not fold and not self.whole
                    outcome = self._try(contender, split, references if compared else None, closely)
                    if outcome is None:
                        members.remove(contender)
                    outcomes[contender].append(outcome)
            self._compare_priors(references)

        def summary(contender: Contender) -> Results:
            folds, odds = zip(*outcomes[contender], strict=True)
            return summarise([fold[HELD_OUT] for fold in folds], self.settings.depths, odds[0])

        results = {
            g: {each.name: summary(each) for each in members} for g, members in groups.items()
        }
        ours = results["models"][self.model]
        for summaries in results.values():
            for theirs in summaries.values():
                gaps = np.subtract(theirs["auprc"]["folds"], ours["auprc"]["folds"])
                theirs["auprc_minus_model"] = spread(gaps.tolist())
        negatives = contenders.negatives_name(self.job.model.negatives)
        for group, name in {"ablation": "all modules", "negatives": negatives}.items():
            if group in results:
                results[group] = {
                    variant: {key: value for key, value in each.items() if key != "curves"}
                    for variant, each in (results[group] | {name: ours}).items()
                }
        self._results |= {"folds": self.settings.folds} | results

    def _compare_priors(self, references: ReferenceSets | None) -> None:
        for contender in self.priors if references else ():
            assert references is not None
            with self._trials.start(contender, references.split) as trial:
                self._balanced[contender.name] = references.measure(trial)

    def _try(
        self, contender: Contender, split: Split, references: ReferenceSets | None, closely: bool
    ) -> tuple[dict[str, Standing], float | None] | None:
        """The standings and the prior odds, or None if the contender does not apply to the job."""
        name, is_model = contender.name, contender is self.contenders[0]
        top = max(self.settings.depths, default=0) if closely and self._profiles else 0
        if closely and is_model:
            top = max(top, self.job.output.top)
        try:
            with self._trials.start(contender, split) as trial:
                standings, candidates, best = trial.rank(top)
                if references:
                    self._balanced[name] = references.measure(trial)
                if closely:
                    self._results["examined"] = "fold 1" if split.fold == 0 else "all known pairs"
                    self._measure_expression(name, best)
                    self._validate(name, trial, standings)
                if closely and is_model:
                    seed = self.job.model.seed
                    studied, pairs = predictions.study_predictions(trial, candidates, best, seed)
                    self._results["predictions"] = studied
                    self._compare_sets(pairs, split.inputs.known)
                return standings, trial.prior_odds
        except InputError as error:
            if not contender.optional:
                raise
            self.notes.append(f"{name} is left out. {error}")
            return None

    @cached_property
    def _profiles(self) -> Profiles | None:
        trusted = self.outside.trusted or self.inputs.known
        if not (self.inputs.expression and len(trusted)):
            return None
        return Profiles(self.inputs, trusted, self.job.model.seed)

    def _measure_expression(self, name: str, best: ScoredPairs) -> None:
        if profiles := self._profiles:
            depths = [depth for depth in self.settings.depths if depth <= len(best.a)]
            sets = {str(depth): Pairs.of(best.a[:depth], best.b[:depth]) for depth in depths}
            self._best_epr[name] = {depth: profiles.epr(pairs) for depth, pairs in sets.items()}

    def _validate(self, name: str, trial: Trial, standings: dict[str, Standing]) -> None:
        if trial.split is not self.whole or not standings:
            return
        names, tables = self.inputs.proteome.names, []
        partners = trial.ranker.partners(min(self.job.output.partners, len(names)))
        for sought, standing in standings.items():
            positives = trial.split.positives[sought]
            results, table = validate(standing, positives, partners, names, self.settings.depths)
            self._results.setdefault("validation", {}).setdefault(sought, {})[name] = results
            tables.append(table.add_column(0, "set", pa.repeat(sought, len(table))))
        if name == self.model:
            self.tables["recall_per_protein"] = pa.concat_tables(tables)

    def _compare_sets(self, predicted: Pairs, training: Pairs) -> None:
        results, outside = self._results["predictions"], self.outside
        if results["studied"] < results["count"]:
            self.notes.append(
                f"The model makes {results['count']:,.0f} predictions, and the studies of them "
                f"take the best {results['studied']:,}. Raise output.top to take all."
            )
        ours = {f"{self.model} predictions": predicted} | outside.predictions
        references = outside.validation
        if genes := outside.genes:
            ours, references = (
                {name: genes.collapse(pairs) for name, pairs in sets.items()}
                for sets in (ours, references)
            )
            training, pairs = genes.collapse(training), genes.collapse(predicted)
            results["genes"] = {
                "pairs": len(pairs),
                "genes": len({*pairs.a.tolist(), *pairs.b.tolist()}),
            }
            ends = {"gene_a": genes.names[pairs.a], "gene_b": genes.names[pairs.b]}
            table = pa.table(ends | {"score": pairs.score})
            self.tables["gene_pairs"] = table.sort_by([("score", "descending")])
        results["overlaps"] = predictions.overlaps(ours | references | {"training": training})
        results["dhaeseleer_church"] = predictions.dhaeseleer_church(ours, references, training)
