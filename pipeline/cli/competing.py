"""The commands that talk to Kaggle."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec
from click import IntRange, argument, option

from pipeline.cli import views
from pipeline.cli.app import RUN_HELP, app, config_file, with_force, with_json, with_sets
from pipeline.cli.console import Terminal, labelled, show_json
from pipeline.errors import InputError

with_timeout = option(
    "--timeout",
    default=30,
    type=IntRange(1),
    metavar="SECONDS",
    help="How long to wait for each answer from Kaggle.",
)


@app.command()
@config_file
@with_sets
@with_force
@with_timeout
@with_json
def download(config: Path, sets: Sequence[str], force: bool, timeout: int, json: bool) -> None:
    """Get the competition's files from Kaggle."""
    from pipeline.competition import download as downloading
    from pipeline.config.source import read_config

    source = read_config(config, sets)
    with source.placing_errors():
        statuses = downloading.download(source.config.data, force, timeout, Terminal())
    if json:
        show_json({"files": statuses})
    else:
        for path, status in statuses.items():
            labelled(status, path)


@app.command(epilog=RUN_HELP)
@argument("config_or_run")
@option("--message", "-m", default="", help="Shown beside the submission on Kaggle.")
@option("--yes", "-y", is_flag=True, help="Do not ask first.")
@option("--force", is_flag=True, help="Send bytes that were sent before.")
@option("--wait", default=120, type=IntRange(0), metavar="SECONDS", help="How long to wait for the score.")
@with_timeout
@with_sets
@with_json
def submit(
    config_or_run: str,
    message: str,
    yes: bool,
    force: bool,
    wait: int,
    timeout: int,
    sets: Sequence[str],
    json: bool,
) -> None:
    """Send a submission to Kaggle, and get its score.

    Give a config, for its newest run; or a run.
    """
    from pipeline.competition import submit as submitting
    from pipeline.competition.choose import choose_run

    run, terminal = choose_run(config_or_run, sets), Terminal()
    validation = views.score_line(run.record.scores) if run.record.scores else "off"

    def confirm(left: str) -> None:
        terminal.say("validation", validation)
        terminal.say("left today", left)
        if not yes and not (sys.stdin and sys.stdin.isatty()):
            raise InputError("there is no terminal to ask on, so nothing was sent. Add --yes to send it.")
        if not yes:
            click.confirm(f"Send it to {run.config.data.competition}?", abort=True, err=True)

    known, sent = submitting.submit(run, submitting.Request(message, force, wait, timeout, confirm), terminal)
    if json:
        show_json(
            {"run": run.id, "sent": sent, **msgspec.structs.asdict(known), "validation": run.validation}
        )
        return
    labelled(
        "Kaggle",
        "still scoring; run submit again to collect the score"
        if known.status == "pending"
        else known.score or "scored, but the score is not public",
    )
    labelled("validation", validation)
