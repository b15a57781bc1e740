"""The earlier run that a run is compared with."""

from collections.abc import Sequence
from typing import Any

from pipeline.runs.changes import changes
from pipeline.runs.record import Record

NEWEST = 50  # distinct configs to look through; an edit does not start from anything older
WITHOUT_EFFECT = ("examples ", "report ", "submission.path", "submission.output", "data.competition")


def nearest(config: dict[str, Any], path: str | None, earlier: Sequence[Record]) -> Record | None:
    """The run whose config is the fewest edits away. Among equals, one of the same file is best, then one
    that no --set changed, then the newest. `earlier` has the oldest first."""
    distinct: dict[str, Record] = {}
    for record in reversed(earlier):
        if len(distinct) < NEWEST:
            distinct.setdefault(repr((record.config_path, record.config)), record)

    def distance(record: Record) -> tuple[int, bool, bool]:
        edits = [edit for edit in changes(record.config, config) if not edit.startswith(WITHOUT_EFFECT)]
        return len(edits), record.config_path != path, bool(record.settings)

    return min(distinct.values(), key=distance, default=None)


def baseline(
    config: dict[str, Any], path: str | None, pairing: str, earlier: Sequence[Record]
) -> Record | None:
    """The nearest that was validated on the same folds."""
    return nearest(
        config, path, [record for record in earlier if record.scores and record.pairing == pairing]
    )
