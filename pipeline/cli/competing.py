"""The commands that talk to Kaggle."""

import sys
from typing import Annotated

import msgspec
import typer
from typer import Argument, Option

from pipeline.cli import views
from pipeline.cli.app import ConfigFile, Force, Json, Sets, app
from pipeline.cli.console import Terminal, labelled, show_json
from pipeline.errors import InputError

Timeout = Annotated[
    int, Option(min=1, metavar="SECONDS", help="How long to wait for each answer from Kaggle.")
]


@app.command()
def download(
    config: ConfigFile, sets: Sets = None, force: Force = False, timeout: Timeout = 30, json: Json = False
) -> None:
    """Get the competition's files from Kaggle."""
    from pipeline.competition import download as downloading
    from pipeline.config.source import read_config

    source = read_config(config, sets or ())
    with source.placing_errors():
        fates = downloading.download(source.config.data, force, timeout, Terminal())
    if json:
        show_json({"files": fates})
    else:
        for path, fate in fates.items():
            labelled(fate, path)


@app.command()
def submit(
    config_or_run: Annotated[
        str, Argument(metavar="CONFIG-or-RUN", help="A config, for its newest run; or a run.")
    ],
    message: Annotated[str, Option("--message", "-m", help="Shown beside the submission on Kaggle.")] = "",
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    force: Annotated[bool, Option("--force", help="Send bytes that were sent before.")] = False,
    wait: Annotated[int, Option(min=0, metavar="SECONDS", help="How long to wait for the score.")] = 120,
    timeout: Timeout = 30,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Send a submission to Kaggle, and get its score."""
    from pipeline.competition import submit as submitting
    from pipeline.competition.choose import choose_run

    run, terminal = choose_run(config_or_run, sets or ()), Terminal()
    validation = views.score_line(run.record.scores) if run.record.scores else "off"

    def confirm(left: int | None) -> None:
        terminal.say("validation", validation)
        terminal.say("left today", "not known before a first submission" if left is None else str(left))
        if not yes and not (sys.stdin and sys.stdin.isatty()):
            raise InputError("there is no terminal to ask on, so nothing was sent. Add --yes to send it.")
        if not yes:
            typer.confirm(f"Send it to {run.config.data.competition}?", abort=True, err=True)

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
