"""The `run` command."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.cli import views
from pipeline.cli.app import app, config_file, with_json, with_sets
from pipeline.cli.console import Terminal, labelled, note, show_json


@app.command()
@config_file
@with_sets
@with_json
def run(config: Path, sets: Sequence[str], json: bool) -> None:
    """Train, validate and write the submission."""
    from pipeline import stages
    from pipeline.config.source import read_config

    result = stages.run(read_config(config, sets), Terminal())
    if not json:
        views.show_run(result)
    report = None
    if result.config.report:
        from pipeline.report.page import write_report

        report = write_report(result)
    if json:
        for text in result.notes:
            note(text)
        show_json(result.summary())
    elif report:
        labelled("report", report.as_posix())
