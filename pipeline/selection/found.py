"""The terms that a search found, as a config and as its text."""

from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from pipeline.config.settings import Config
from pipeline.config.write import entry, write_config
from pipeline.data.columns import kind_of, levels_of, matches
from pipeline.errors import ConfigPath
from pipeline.evaluation.study import Study
from pipeline.features.linear import columns_read
from pipeline.features.terms import Curve, Term
from pipeline.model.settings import Settings
from pipeline.options import as_written
from pipeline.selection.columns import Columns

Gains = Mapping[Term, float]  # for each row


class Found(dict[str, Any]):
    """A config, as the dict that `pipeline.run` takes."""

    text: str  # as YAML, with comments
    summary: dict[str, Any]  # what `search --json` prints

    def __init__(self, config: Config, gains: Gains, start: str | None, left_out: Mapping[str, str]) -> None:
        super().__init__(as_written(config))
        lines = enumerate(lines_of(gains).values())
        comments: dict[ConfigPath, str] = {("features", at): f"gain {gain:z.4f}" for at, gain in lines}
        comments["features",] = "\n".join(f"Left out {name}: {why}" for name, why in left_out.items())
        comments["validation", "optimistic"] = "these rows chose the features"
        heading = (
            f"A linear model found by `search`, starting from {start or 'another config'}.\n"
            "A gain is the log evidence, for each row, that the model would lose without that term.\n"
            "Some of the start's terms stay with none: shrinking them predicts better than dropping them."
        )
        self.text = write_config(self, heading, comments)


def found_config(study: Study, gains: Gains, columns: Columns) -> Config:
    new_steps = columns.steps_for(columns_read(list(gains)))
    start, table = study.config, study.dataset.train.table
    read = [*columns_read(list(gains)), *(name for step in new_steps for name in step.reads)]
    # Numbers among words were read as text here, and a run would refuse to guess that.
    texts = [name for name in table.columns if name in read and kind_of(table[name]) == "text"]
    doubtful = [name for name in texts if matches(levels_of(table[name]), r"^\W*\d[\d\W]*$").any()]
    types = {name: "text" for name in doubtful if name not in study.dataset.schema.types}
    return replace(
        start,
        data=replace(start.data, types=types | start.data.types),
        prepare=[*start.prepare, *new_steps],
        features=list(lines_of(gains)),
        model=Settings(l2="auto", l1=start.model.l1),
        validation=replace(start.validation, optimistic=True),
    )


def lines_of(gains: Gains) -> dict[Term, float]:
    """The config's features, greatest gain first. Curves of one size share a line."""
    lines = {term: gain for term, gain in gains.items() if not isinstance(term, Curve)}
    curves = sorted(
        (term for term in gains if isinstance(term, Curve)), key=lambda term: (term.size, -gains[term])
    )
    for size, group in groupby(curves, key=lambda curve: curve.size):
        alike = list(group)
        lines[Curve([curve.column for curve in alike], size)] = sum(gains[curve] for curve in alike)
    return dict(sorted(lines.items(), key=lambda line: -line[1]))


def new_lines(gains: Gains, known: Collection[Term]) -> dict[str, float]:
    lines = lines_of({term: gain for term, gain in gains.items() if term not in known})
    return {entry(as_written(term)): gain for term, gain in lines.items() if gain > 0}
