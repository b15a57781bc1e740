"""Gather what fits this model, and fill in the page."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeline.data.encoding import decode
from pipeline.errors import InputError, listed
from pipeline.evaluation.study import Study
from pipeline.files import read_bytes, write_atomically
from pipeline.inspection import wording
from pipeline.inspection.ratios import ratios
from pipeline.report.scores import headline
from pipeline.runs.run import Run

PAGE_RATIOS, CARD_RATIOS = 24, 12
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "amount": wording.amount,
    "counted": wording.counted,
    "listed": listed,
    "percent": wording.percent,
    "value": wording.value_text,
}


class ReportPath(type(Path())):  # type: ignore[misc]  # before Python 3.12, Path itself cannot be extended
    """The path of a page, which a notebook shows inline."""

    def _repr_html_(self) -> str | None:
        if self.name != "report.html":  # a path made from this one, such as its parent
            return None
        return _TEMPLATES.get_template("inline.html").render(page=self.read_text(encoding="utf-8"), path=self)


def write_report(run: Run) -> Path:
    write_atomically(run.file("report.html"), _render(run).encode(errors="replace"))
    path: Path = ReportPath(run.file("report.html"))
    return path


def render_card(run: Run) -> str:
    """A few lines, for a notebook."""
    return _TEMPLATES.get_template("card.html").render(_overview(run, CARD_RATIOS), notes=run.notes)


def _overview(run: Run, most_ratios: int) -> dict[str, Any]:
    return {
        "record": run.record,
        "target": run.model.target,
        "findings": run.findings,
        "scores": headline(run),
        "ratios": ratios(run.model, run.findings, most_ratios),
    }


def _render(run: Run) -> str:
    from pipeline.report import canvas, checks, training, weights  # a card needs no matplotlib

    findings, target, predictions = run.findings, run.model.target, run.predictions
    parts, notes = _overview(run, PAGE_RATIOS), list(run.notes)
    try:
        study = run.study
    except InputError as error:
        study = None
        notes.insert(0, f"The parts that need the data are left out: {error}")
    with canvas.style():
        return _TEMPLATES.get_template("page.html").render(
            parts,
            notes=notes,
            data=study and _from_the_data(run, study),
            ratio_axis=parts["ratios"].shown and weights.ratio_axis(parts["ratios"]),
            checks=checks.pictures(predictions, run.outcomes, target) if predictions else [],
            confusion=predictions
            and target.classes
            and checks.confusion_table(predictions, run.outcomes, target),
            is_trees=run.config.model.kind == "trees",
            loss_title=run.config.metric.loss.title,
            converged=run.converged,
            training=training.curves(findings, run.converged),
            checkpoints=training.checkpoints(len(findings.losses) - 1),
            config=run.record.config_text or decode(read_bytes(run.file("config.yaml")), "config.yaml"),
        )


def _from_the_data(run: Run, study: Study) -> dict[str, Any]:
    from pipeline.inspection.captions import importance_meaning, prediction_text, unranked_text
    from pipeline.inspection.effects import Effects
    from pipeline.inspection.missing import treatments
    from pipeline.inspection.mistakes import Review
    from pipeline.inspection.sample import SURVEY_ROWS
    from pipeline.inspection.suggestions import suggestions
    from pipeline.inspection.tables import describe_dataset
    from pipeline.report import boundary, effects, rows, weights

    model, predictions = run.model, run.predictions
    has_config = not run.record.members  # a blend has none to edit
    asked = Effects.of(run)
    review = predictions and Review(study, predictions)
    description = describe_dataset(study.dataset, study.config.data, SURVEY_ROWS)
    return {
        "boundaries": boundary.boundaries(model, run.findings, study),
        "probed": len(asked.probe.table),
        "ranking": effects.ranking(asked),
        "importance_meaning": importance_meaning(model.target),
        "columns_ranked": len(asked.ranking),
        "unranked": unranked_text(asked.unranked),
        "curves": effects.cards(asked),
        "words": effects.word_cards(asked),
        "derived": {
            name: origin.definition
            for name, origin in asked.lineage.origins.items()
            if name not in model.columns and origin.steps
        },
        "ablation": weights.ablation_if_cheap(run, study),
        "reviewed": review and len(review.sample.rows),
        "groups": review and review.error_groups(),
        "suggestions": suggestions(review)
        if review and run.converged and has_config
        else [],  # else, first let it converge
        "has_steps": bool(run.config.prepare),
        "prediction_text": lambda value: prediction_text(model.target, value),
        "mistakes": predictions
        and rows.mistakes(model, study, predictions, [*asked.ranking, *asked.unranked]),
        "described": min(study.rows, SURVEY_ROWS),
        "description": description,
        "columns": rows.column_cards(description, treatments(model)),
        "missing_tip": has_config and rows.missing_tip(model, asked.lineage, description.columns),
    }
