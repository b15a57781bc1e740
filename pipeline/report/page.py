"""Gather what fits this model, and fill in the page."""

from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeline.data.encoding import decode
from pipeline.errors import InputError
from pipeline.features.terms import Spline
from pipeline.files import read_bytes, write_atomically
from pipeline.metrics import metric_named
from pipeline.metrics.decision import Rule
from pipeline.runs.findings import odds_ratio
from pipeline.runs.run import Run

MOST_TERMS = 30
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_report(run: Run) -> Path:
    write_atomically(run.file("report.html"), _render(run).encode(errors="replace"))
    return run.folder / "report.html"


def _render(run: Run) -> str:
    from pipeline.report import canvas, checks, effects, rows, training

    model, findings, predictions = run.model, run.findings, run.predictions
    classes, labels, notes = model.target.classes, run.outcomes, list(findings.notes)
    try:
        study = run.study
    except InputError as error:
        study = None
        notes.append(f"The parts that show the data are left out: {error}")
    with canvas.style():
        pictures = {
            "training": training.curves(findings, run.converged),
            "boundaries": training.boundaries(model, findings, study) if study else [],
            "effects": effects.effects(model),
            "checks": [] if predictions is None else checks.pictures(predictions, labels, classes),
        }
    return _TEMPLATES.get_template("page.html").render(
        **_headline(run),
        notes=notes,
        pictures=pictures,
        checkpoints=[
            (step, findings.losses[step]) for step in training.checkpoints(len(findings.losses) - 1)
        ],
        odds=_odds(run),
        confusion=None if predictions is None else checks.confusion_table(predictions, labels, classes),
        groups=study and predictions is not None and rows.errors_by_group(model, study, predictions),
        mistakes=study and predictions is not None and rows.mistakes(model, study, predictions),
        missing=study and rows.missing_values(model, study),
        config=decode(read_bytes(run.file("config.yaml")), "config.yaml"),
    )


def render_card(run: Run) -> str:
    """For a notebook."""
    return _TEMPLATES.get_template("card.html").render(
        **_headline(run), notes=run.notes, terms=run.findings.coefficients(MOST_TERMS)
    )


def _headline(run: Run) -> dict[str, Any]:
    """Each score beside that of a model that knows only how common each class is."""
    labels, scores = run.outcomes, run.record.scores
    guess = Rule().apply(labels.family, labels.baseline()[..., None] + np.zeros(len(labels.values)))
    found = [
        ("training accuracy", run.record.train.accuracy, None, "accuracy"),
        ("training loss", run.record.train.loss, None, "log_loss"),
    ]
    cards = (
        [
            (metric_named(name).title, scores.mean(name), scores.std_error(name), name)
            for name in sorted(scores.by_fold, key=lambda name: name != scores.metric)
        ]
        if scores
        else found
    )
    return {
        "record": run.record,
        "target": run.model.target,
        "findings": run.findings,
        "cards": [
            (title, mean, error, metric_named(name).score(guess, labels))
            for title, mean, error, name in cards
            if mean is not None
        ],
    }


def _odds(run: Run) -> dict[str, Any]:
    """Each bar's place, in percent, on a log scale with a ratio of 1 in the middle."""
    curves = {
        name
        for feature in run.model.predictor.features
        if any(isinstance(factor, Spline) for factor in feature.term.factors)
        for name in feature.names()
    }
    levels = {name for feature in run.model.predictor.features for name in feature.cell_names()}
    terms = run.findings.coefficients(MOST_TERMS, without={"bias", *curves})
    reach = (
        1.05
        * max(
            (
                min(abs(end), 2 * abs(term["value"]) + 1)
                for term in terms
                for end in (term["value"], term["low"] or 0, term["high"] or 0)
            ),
            default=1,
        )
        or 1
    )
    for term in terms:
        ends = {"at": term["value"], "from": term["low"], "to": term["high"]}
        term |= {
            key: None if end is None else 50 + 50 * np.clip(end / reach, -1, 1) for key, end in ends.items()
        }
        term["interval"] = (
            None if term["low"] is None else (odds_ratio(term["low"]), odds_ratio(term["high"]))
        )
    strongest = next(iter(run.findings.coefficients(1, without={"bias", *curves})), None)
    return {
        "terms": terms,
        "strongest": strongest,
        "strongest_is_level": strongest is not None and strongest["term"] in levels,
        "total": len(run.findings.terms) * len(run.findings.values),
    }
