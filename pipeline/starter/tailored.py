"""Write a commented config for any table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pipeline.config.check import check
from pipeline.config.settings import Config, ValidationSettings
from pipeline.config.write import write_config
from pipeline.data.dataset import Labelled, from_sheets, labelled
from pipeline.data.settings import DataSettings
from pipeline.errors import ConfigPath, InputError, listed
from pipeline.evaluation.rule import check_rule
from pipeline.evaluation.study import prepare_study
from pipeline.files import claim, write_atomically
from pipeline.metrics import metric_named
from pipeline.metrics.metric import metric_names
from pipeline.options import as_written
from pipeline.runs.outputs import form_for
from pipeline.starter.columns import Columns, draft_columns
from pipeline.starter.draft import Commented, Draft
from pipeline.starter.goal import find_metric, find_positive
from pipeline.starter.inputs import Inputs, open_inputs
from pipeline.starter.sample import find_id, find_joined_id, fit_answers

Section = dict[str, Commented]


class Tailored(dict[str, Any]):
    """A config, as the dict that `pipeline.run` takes."""

    text: str  # as YAML, with comments
    rows: int
    classes: list[str]
    left_out: dict[str, str]  # each column, and why
    notes: list[str]  # what had to be guessed

    @property
    def features(self) -> list[Any]:
        return list(self["features"])

    @property
    def summary(self) -> dict[str, Any]:
        data = self["data"]
        return {
            "rows": self.rows,
            "target": data["target"],
            "classes": self.classes,
            "positive": self.classes[1] if len(self.classes) == 2 else None,
            "metric": self["validation"]["metric"],
            "id": data.get("id"),
            "features": self.features,
            "left_out": self.left_out,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return self.text


def tailor(given: Mapping[str, Any], metric: str | None, out: Path | None, force: bool) -> Tailored:
    """`given` has keys of a config's `data` section; `train` may be a folder."""
    metric = metric and check({"metric": metric}, ValidationSettings).metric
    inputs = open_inputs(given)
    if out:
        claim(out, inputs.data.paths.values(), force)
    metric, metric_note = (metric, "") if metric else find_metric(inputs)
    train, data, positive_note = _labelled(inputs, metric)

    data = replace(data, id=data.id or find_id(train.sheet, inputs.test, inputs.sample, data.target))
    id_draft, submission = _fit_sample(inputs, train, data)
    if id_draft:
        data = replace(data, id=None)
    columns = draft_columns(train, inputs.test, data, [submission["id"][0]] if id_draft else [])
    if not columns.drafts:
        reasons = listed(f"{name}: {why}" for name, why in columns.left_out.items())
        raise InputError(f"{train.sheet.name} has no column that could be a feature. {reasons}")
    drafts = [*columns.drafts, *id_draft]
    data = replace(data, types={draft.column: draft.kind for draft in drafts if draft.kind})

    sections: dict[str, Section | list[Commented]] = {
        "data": _data_section(data, train, positive_note),
        "prepare": [step for draft in drafts for step in draft.steps],
        "features": [feature for draft in drafts for feature in draft.features],
        "model": {"l2": (1, "the penalty on large weights; `auto` picks it")},
        "validation": {"metric": (metric, f"as the competition's: {', '.join(metric_names())}")},
        "submission": submission,
    }
    notes = [metric_note, positive_note, *(comment for _, comment in submission.values())]
    config = _written(sections, columns, out)
    config.rows, config.classes, config.left_out = train.sheet.rows, train.target.classes, columns.left_out
    config.notes = [*filter(None, notes), *columns.doubts]
    _try_out(check(config, Config), inputs)
    if out:
        write_atomically(out, config.text.encode())
    return config


def _labelled(inputs: Inputs, metric: str) -> tuple[Labelled, DataSettings, str]:
    """With the positive class chosen, and a note of that choice."""
    data, task = inputs.data, metric_named(metric).task
    train = labelled(inputs.train, data, task)
    choice = None if data.positive else find_positive(train.target.classes, train.outcomes, inputs.sample)
    if choice is None:
        return train, data, ""
    label, reason = choice
    data = replace(data, positive=label)
    note = f"{data.target} = {label} is positive: {reason}. To choose the other, change data.positive."
    return labelled(inputs.train, data, task), data, note


def _fit_sample(inputs: Inputs, train: Labelled, data: DataSettings) -> tuple[list[Draft], Section]:
    """The step that makes the sample's ids, if they need one, and the `submission` section."""
    test, sample = inputs.test, inputs.sample
    if test is None or sample is None:
        return [], {}
    submission = fit_answers(sample, train.target, data.id)
    joined = None if inputs.data.id else find_joined_id(test, sample, data.id)
    if joined is None:
        return [], submission
    draft = Draft("submission", {*train.sheet.header, *test.header})
    name = draft.derive("id", joined, "as the sample's ids are made")
    return [draft], {"id": (name, f"The submission's ids are made by {joined}."), **submission}


def _data_section(data: DataSettings, train: Labelled, positive_note: str) -> Section:
    comments = {
        "target": train.target.describe(),
        "positive": positive_note.rpartition(". To choose")[0].partition(": ")[2],
        "types": "so that their cells stay as they are written",
    }
    return {key: (value, comments.get(key, "")) for key, value in as_written(data).items()}


def _written(
    sections: Mapping[str, Section | list[Commented]], columns: Columns, out: Path | None
) -> Tailored:
    config = Tailored()
    comments: dict[ConfigPath, str] = {
        ("prepare",): "\n".join(columns.doubts),
        ("features",): "\n".join(f"Left out {name}: {why}" for name, why in columns.left_out.items()),
    }
    for name, section in sections.items():
        entries: dict[Any, Commented] = section if isinstance(section, dict) else dict(enumerate(section))
        values = {key: value for key, (value, _) in entries.items()}
        comments |= {(name, key): comment for key, (_, comment) in entries.items() if comment}
        if values:
            config[name] = values if isinstance(section, dict) else list(values.values())
    path = out.as_posix() if out else "CONFIG"
    heading = (
        f"Run it:           python -m pipeline run {path}\n"
        f"Look for better:  python -m pipeline search {path} --out NEW.yaml"
    )
    config.text = write_config(config, heading, comments)
    return config


def _try_out(config: Config, inputs: Inputs) -> None:
    """All that a run does before it trains."""
    dataset = from_sheets(inputs.train, inputs.test, config.data, config.metric.task, config.columns)
    check_rule(config, dataset.schema.target)
    study = prepare_study(config, dataset)
    if inputs.test:
        form_for(study, inputs.sample)
