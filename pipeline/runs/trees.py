"""The training stage of a run with `model.kind: trees`."""

from pipeline.config.source import Source
from pipeline.evaluation.stopping import fit_trees
from pipeline.evaluation.study import Study
from pipeline.observer import Observer
from pipeline.runs.findings import CHECKED_TERMS, TrainingResult, without_weights
from pipeline.runs.model import Model
from pipeline.runs.notes import filter_notes, ignored_key_notes, leak_notes, table_notes


def train_trees(source: Source, study: Study, observer: Observer) -> tuple[Model, TrainingResult]:
    config, training = study.config, study.prepared.ready.only_included()
    table, outcomes = training.table, training.outcomes
    with observer.progress("train", None):
        trees, rule = fit_trees(config, config.terms, training)
        model = Model(study.dataset.schema, study.prepared.fitted, trees, rule)
        notes = [
            *study.dataset.notes,
            *filter_notes(study),
            *leak_notes(study, trees.strongest(CHECKED_TERMS)),
            *ignored_key_notes(source),
            *table_notes(study, trees),
        ]
        if not trees.ensemble.boosters:
            notes.append("No tree helped on rows that it had not seen, so every row gets one prediction.")
        result = without_weights(source, model, trees.logits, table, outcomes, notes)
    count = sum(booster.rounds for booster in trees.ensemble.boosters) * outcomes.family.outputs
    observer.say("train", f"{count:,} trees on {len(trees.terms):,} inputs")
    return model, result
