"""The whole config."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import force_setattr

from pipeline import limits
from pipeline.data.settings import DataSettings, SubmissionSettings
from pipeline.errors import InputError, blame
from pipeline.features.prepare import columns_needed
from pipeline.features.steps import Step
from pipeline.features.steps.filter import Filter
from pipeline.features.terms import Term
from pipeline.metrics import Metric, metric_named, metric_names
from pipeline.model.settings import Settings
from pipeline.options import Name, Options, Seed, Value, doc

FEW_ROWS = 5_000


class ValidationSettings(Options, frozen=True):
    """Cross-validation. The folds depend only on the data and on this section."""

    folds: Annotated[
        Annotated[int, Meta(ge=0, le=limits.FOLDS)] | None,
        doc("Default: 10 up to 5,000 rows, then 5. 0 turns validation off."),
    ] = None
    repeats: Annotated[
        Annotated[int, Meta(ge=1, le=limits.REPEATS)] | None,
        doc("How many times the rows are assigned to folds. Default: 3 up to 5,000 rows, then 1."),
    ] = None
    metric: Annotated[
        Name,
        doc(f"The competition's metric: {', '.join(f'`{name}`' for name in metric_names())} (or any k)."),
        Meta(examples=metric_names()),
    ] = "accuracy"
    group: Annotated[
        Name | None, doc("A column, raw or prepared. Rows that share its value stay in one fold.")
    ] = None
    seed: Annotated[Seed, doc("Random seed for the folds.")] = 0
    optimistic: Annotated[
        bool, doc("These rows helped to choose the features, so label the score. `search` sets this.")
    ] = False

    def __post_init__(self) -> None:
        with blame("metric"):
            force_setattr(self, "metric", metric_named(self.metric).name)
        if self.folds == 1:
            with blame("folds"):
                raise InputError(
                    "one fold leaves nothing to train on. Use 2 or more, or 0 for no validation."
                )

    def shape(self, rows: int) -> tuple[int, int]:
        """Repeats and folds."""
        repeats, folds = (3, 10) if rows <= FEW_ROWS else (1, 5)
        return self.repeats or repeats, min(folds, rows) if self.folds is None else self.folds


class Config(Options, frozen=True, kw_only=True):
    """A config for `python -m pipeline run`."""

    data: DataSettings
    prepare: Annotated[list[Step], doc("Steps, in order. Each sees the columns made before it.")] = []
    features: Annotated[list[Term], Meta(min_length=1), doc("The model's inputs: columns by name, or terms.")]
    model: Settings = Settings()
    validation: ValidationSettings = ValidationSettings()
    submission: SubmissionSettings = SubmissionSettings()
    examples: Annotated[
        list[dict[str, Value | None]], doc("Rows to score and print, each as `{column: value}`.")
    ] = []
    report: Annotated[bool, doc("Write report.html into the run folder.")] = False

    def __post_init__(self) -> None:
        seen: set[str] = set()
        for place, entry in enumerate(self.features):
            for term in entry.each():
                if repr(term) in seen:
                    with blame("features", place):
                        raise InputError(f"{term.label} is listed twice. Remove one.")
                seen.add(repr(term))

    @property
    def metric(self) -> Metric:
        return metric_named(self.validation.metric)

    @property
    def terms(self) -> list[Term]:
        return [term for entry in self.features for term in entry.each()]

    @property
    def columns(self) -> list[str]:
        """Those that a file must have for its rows to be scored."""
        steps = [step for step in self.prepare if not isinstance(step, Filter)]
        return columns_needed(steps, (column for term in self.features for column in term.reads))
