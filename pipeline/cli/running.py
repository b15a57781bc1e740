"""The `run` command."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from click import option

from pipeline.cli import views
from pipeline.cli.app import app, config_file, with_json, with_sets
from pipeline.cli.console import Terminal, labelled, note, show, show_json, tell_error
from pipeline.errors import InputError, PipelineError

if TYPE_CHECKING:
    from pipeline.runs.run import Run

QUIET_MS = 15  # an editor's several writes for one save are this close together
RECHECK_MS = 500  # for a save that came just before the watch began
Version = tuple[int, int, int] | None  # of a file; None while there is none


@app.command()
@config_file
@option("--watch", is_flag=True, help="Run again whenever the config or its data is saved. Ctrl-C ends it.")
@with_sets
@with_json
def run(config: Path, watch: bool, sets: Sequence[str], json: bool) -> None:
    """Train, validate and write the submission."""
    from pipeline import stages
    from pipeline.config.source import read_config

    if not watch:
        show_run(stages.run(read_config(config, sets), Terminal()), json, brief=False)
        return
    if not config.is_file():
        raise InputError(f"{config} is not a file. Paths start from the working folder.")
    with suppress(KeyboardInterrupt):
        while True:
            # A file's version is taken before the file is read, so that a save in between is not lost.
            versions = {config: _version(config)}
            try:
                source = read_config(config, sets)
                versions |= {path: _version(path) for path in map(Path, source.config.data.paths.values())}
                show_run(stages.run(source), json, brief=True)
            except PipelineError as error:
                tell_error(error)
            note("for changes; Ctrl-C ends it", "watching")
            _wait_for_a_save(versions, config)


def show_run(result: "Run", json: bool, brief: bool) -> None:
    """And write its report, if its config asks for one."""
    if not json:
        if not brief:
            views.show_training(result)
        show()
        views.show_scores(result, with_training=not brief)
    report = result.report() if result.config.report else None
    if json:
        for text in result.notes:
            note(text)
        show_json(result.summary())
    elif report:
        labelled("report", report.as_posix())


def _wait_for_a_save(versions: dict[Path, Version], config: Path) -> None:
    """Folders are watched, not files, since many editors save by renaming a new file over the old."""
    from watchfiles import watch

    folders = {path.resolve().parent for path in versions if path.resolve().parent.is_dir()}
    events = watch(
        *folders,
        watch_filter=None,
        step=QUIET_MS,
        rust_timeout=RECHECK_MS,
        yield_on_timeout=True,
        recursive=False,
    )
    while versions == {path: _version(path) for path in versions} or not config.exists():
        next(events)
    events.close()


def _version(path: Path) -> Version:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
