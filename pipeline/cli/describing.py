"""The command that looks at the data before any model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from click import argument, option

from pipeline.cli.app import app, with_json, with_sets
from pipeline.cli.console import labelled, show, show_json, table

if TYPE_CHECKING:
    from pipeline.inspection.describe import Description

MOST_CLASSES = 5  # side by side in 80 columns
MOST_LETTERS = 30  # of a level


@app.command()
@argument("file", type=Path)
@option("--target", metavar="COLUMN", help="Show its rate, or its mean, by the other columns.")
@option("--test", type=Path, metavar="FILE", help="Show how these rows differ.")
@with_sets
@with_json
def describe(file: Path, target: str | None, test: Path | None, sets: Sequence[str], json: bool) -> None:
    """Look at the data: types, missing values, rates.

    FILE is a table, or a config, which names its own target and test file.
    """
    from pipeline.inspection.tables import describe as describe_given

    found = describe_given(file, target, test, sets)
    if json:
        show_json(found.summary())
        return
    _show_columns(found)
    show()
    _show_levels(found)
    if "test_missing" in found.columns:
        show()
        for name, text in found.differences.itertuples(index=False):
            labelled("test", f"{name}: {text}")
        if found.differences.empty:
            labelled("test", "no column differs clearly from the training rows")


def _show_columns(found: "Description") -> None:
    from pipeline.inspection.summaries import range_text
    from pipeline.inspection.wording import percent

    rows = [
        (
            column["column"],
            column["type"],
            percent(column["missing"]) if column["missing"] else "",
            range_text(column),
        )
        for column in found.columns.to_dict("records")
    ]
    labelled("rows", f"{found.rows:,}")
    show()
    table(["column", "type", "missing", "values"], rows, "<<><")


def _show_levels(found: "Description") -> None:
    from pipeline.inspection.summaries import rate_texts
    from pipeline.inspection.wording import percent, shortened

    levels, rates = found.telling_levels, found.rates[:MOST_CLASSES]
    names = levels["column"].where(~levels["column"].duplicated(), "")
    rows = [
        (name, shortened(level, MOST_LETTERS), percent(share), *texts)
        for name, level, share, texts in zip(
            names, levels["level"], levels["share"], rate_texts(levels[rates]), strict=True
        )
    ]
    header = [found.rate_titles[rate] for rate in rates]
    table(["column", "level", "of rows", *header], rows, "<<>" + ">" * len(rates))
