"""A whole search: reserve a fifth of the rows, choose terms on the rest, and score them on that fifth."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from pipeline.arrays import Ints
from pipeline.config.source import Source
from pipeline.data.predictions import Predictions
from pipeline.errors import InputError
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.evaluation.leaks import find_leaks
from pipeline.evaluation.paired import paired_test_on_rows
from pipeline.evaluation.study import Study, prepare_study
from pipeline.evaluation.validate import predict_fold
from pipeline.files import claim, write_atomically
from pipeline.model.settings import Settings
from pipeline.observer import Observer
from pipeline.parallel import one_blas_thread
from pipeline.selection.columns import Columns, made_from
from pipeline.selection.found import Found, Gains, found_config, new_lines
from pipeline.selection.greedy import Clock, improve
from pipeline.selection.pool import Pool
from pipeline.stages import load_and_prepare

FEWEST_ROWS, FEWEST_GROUPS = 30, 8
MOST_ROWS = 50_000  # more would buy sharper tests of fewer ideas


def search(
    source: Source, out: Path | None, force: bool, skipped: Collection[str], clock: Clock, observer: Observer
) -> Found:
    if out:
        claim(out, [source.path, *source.config.data.paths.values()], force)
    if source.config.model.kind != "linear":
        observer.say("note", "The search finds a linear model. Its start is scored as trees.")
    with source.placing_errors(), one_blas_thread():
        study = load_and_prepare(source, observer, everything=True)
        return _search(source, study, out, skipped, clock, observer)


def _search(
    source: Source, study: Study, out: Path | None, skipped: Collection[str], clock: Clock, observer: Observer
) -> Found:
    choosing, reserved = _split(study)
    leaks = find_leaks(study.table.drop(columns=list(study.prepared.from_outcomes)), study.outcomes)
    start = _without(study, made_from(study, leaks))
    barred = made_from(study, [*leaks, *map(study.prepared.name_of, skipped)])
    config, terms = start.config, start.config.terms
    plain = Study(replace(config, model=Settings()), study.dataset, study.prepared)
    gains: Gains = {}
    predicted: dict[str, Predictions] = {}

    def predict(study: Study, terms: Collection[object]) -> Predictions:
        return predict_fold(study, choosing, reserved, [range(len(terms))])[0].predictions

    try:
        observer.say("search", f"{len(choosing):,} rows choose; {len(reserved):,} others score the result")
        with observer.progress("search", None):
            began = time.monotonic()
            predicted = {"baseline": predict(plain, []), "start": predict(start, terms)}
            clock.require(3 * (time.monotonic() - began))  # for the columns, a first fit and its score
            columns = Columns(start, choosing, barred)
            leaks |= columns.leaks
            for latest in improve(Pool(columns, terms), terms, clock):
                lines = new_lines(latest, {*terms, *gains})
                config, gains = found_config(start, latest, columns), latest
                for line, gain in lines.items():
                    observer.say("gain", f"{gain:z.4f}  {line}")
        stopped = "nothing more to gain"
    except TimeoutError:
        stopped = "out of time"
    except KeyboardInterrupt:
        stopped = "interrupted"

    found = Found(config, gains, source.path, leaks)
    if out:
        write_atomically(out, found.text.encode())
    found.summary = {
        "config": out and out.as_posix(),
        "stopped": stopped,
        "gains": [{"move": line, "gain": gain} for line, gain in new_lines(gains, terms).items()],
        "left_out": leaks,
        **dict.fromkeys(["held_out", "verdict", "difference", "submit"]),
    }
    with suppress(KeyboardInterrupt):  # the config is written, and only its score is lost
        if predicted:
            after = predict(prepare_study(config, study.dataset), gains) if gains else predicted["start"]
            found.summary |= _judged(predicted | {"found": after}, study, reserved, start is not study)
    found.summary["seconds"] = time.monotonic() - clock.started
    return found


def _judged(predicted: dict[str, Predictions], study: Study, rows: Ints, start_leaks: bool) -> dict[str, Any]:
    metric, outcomes = study.config.metric, study.outcomes.take(rows)
    held_out: dict[str, Any] = {"rows": len(rows), "metric": metric.name}
    for config, predictions in predicted.items():
        scores = {each.name: each.score(predictions, outcomes) for each in (metric.loss, metric)}
        held_out[config] = {name: None if np.isnan(score) else score for name, score in scores.items()}
    test = paired_test_on_rows(predicted["start"], predicted["found"], outcomes, metric)
    submit = "found" if (test.decisive.change and test.decisive.is_gain) or start_leaks else "start"
    # On random labels a stronger penalty beats the start, and yet finds nothing.
    informative = paired_test_on_rows(predicted["baseline"], predicted["found"], outcomes, metric).verdict
    held_out["beats_baseline"] = informative == "better"
    verdict = "within noise" if test.verdict == "better" and informative != "better" else test.verdict
    return {"held_out": held_out, "verdict": verdict, "difference": test.summary(), "submit": submit}


def _split(study: Study) -> list[Ints]:
    groups = study.outcomes.groups
    if study.rows < FEWEST_ROWS or (groups is not None and len(np.unique(groups)) < FEWEST_GROUPS):
        raise InputError(
            f"a search needs at least {FEWEST_ROWS} rows, and {FEWEST_GROUPS} groups if there are groups. "
            "Choose features by hand."
        )
    random = np.random.default_rng(0)
    return [np.sort(random.permutation(rows)[:MOST_ROWS]) for rows in reserve_a_fifth(study.outcomes)]


def _without(study: Study, columns: set[str]) -> Study:
    """The study less the terms that read these columns."""
    name_of = study.prepared.name_of
    terms = [term for term in study.config.terms if columns.isdisjoint(map(name_of, term.reads))]
    if len(terms) == len(study.config.terms):
        return study
    if not terms:
        raise InputError("every feature is the target in disguise. Start from some other column.")
    return Study(replace(study.config, features=terms), study.dataset, study.prepared)
