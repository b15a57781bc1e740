"""The config's `data` and `submission` sections."""

from typing import Annotated, Literal

from msgspec import Meta

from pipeline.data.columns import Kind
from pipeline.errors import InputError
from pipeline.options import Name, Names, Options, doc

Decimal = Literal[".", ","]


class DataSettings(Options, frozen=True):
    """Where the tables are, and what their special columns are called."""

    train: Annotated[Name, doc("The labelled table: CSV, Parquet or Excel, perhaps in a .gz or .zip.")]
    target: Annotated[Name, doc("The column to predict.")]
    test: Annotated[Name | None, doc("The table to predict. Without one, no submission is written.")] = None
    id: Annotated[Name | None, doc("The column that names each row.")] = None
    competition: Annotated[
        Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")] | None,
        doc("Its name in Kaggle's address, such as `titanic`."),
    ] = None
    sample_submission: Annotated[Name | None, doc("Gives the submission its header, order and spelling.")] = (
        None
    )
    weight: Annotated[Name | None, doc("A column of row weights. A row of weight 2 counts as two rows.")] = (
        None
    )
    positive: Annotated[
        Name | None, doc("The positive label. Default: 1, True or Yes, else the last in sorted order.")
    ] = None
    columns: Annotated[Names | None, doc("Names for files that have no header.")] = None
    types: Annotated[
        dict[str, Kind], doc("A column's type, where its cells leave it in doubt: `{zip: text}`.")
    ] = {}
    decimal: Annotated[
        Decimal | None, doc("The decimal mark, where numbers such as 1,234 leave it in doubt.")
    ] = None
    url: Annotated[
        Annotated[str, Meta(pattern=r"^https?://")] | None, doc("Where to get `train` if it is missing.")
    ] = None
    sha256: Annotated[
        Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{64}$")] | None, doc("The hash of the file at `url`.")
    ] = None

    def __post_init__(self) -> None:
        if self.url and not self.sha256:
            raise InputError("url needs sha256 beside it, so that the download can be checked.")

    @property
    def paths(self) -> dict[str, str]:
        given = {"train": self.train, "test": self.test, "sample_submission": self.sample_submission}
        return {role: path for role, path in given.items() if path}


class SubmissionSettings(Options, frozen=True):
    """The file for Kaggle."""

    path: Annotated[
        Name | None, doc("A .csv inside the working folder. Default: `submissions/<config name>.csv`.")
    ] = None
    output: Annotated[
        Literal["label", "probability"] | None,
        doc("Default: what the sample shows; failing that, probability for `auc` and `log_loss`."),
    ] = None
    labels: Annotated[
        list[Name],
        doc("What to write for each label, such as `[0, 1]`: the positive one of two last, more sorted."),
    ] = []
    columns: Annotated[
        dict[str, Literal["label", "probability"]],
        doc("What each of the sample's columns holds, if it wants both a label and a probability."),
    ] = {}
    id: Annotated[
        Name | None, doc("A column that a step makes, for ids that the test file does not have as they are.")
    ] = None
    threshold: Annotated[
        Annotated[float, Meta(gt=0, lt=1)] | Literal["auto"] | None,
        doc(
            "The probability from which the positive label is predicted; `auto` learns the rule that suits "
            "the metric. Default: `auto` for `f1`, `balanced_accuracy`, `mcc` and `qwk`, else 0.5."
        ),
    ] = None
