"""The `run` command."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from click import option

from pipeline.cli import views
from pipeline.cli.app import app, config_file, with_json, with_sets
from pipeline.cli.console import Terminal, labelled, note, show, show_json, tell_error
from pipeline.errors import InputError, PipelineError
from pipeline.observer import SILENT

if TYPE_CHECKING:
    from pipeline.runs.run import Run

QUIET_MS = 15  # an editor's several writes for one save are this close together
RECHECK_MS = 500  # for a save that came just before the watch began


@app.command()
@config_file
@option("--watch", is_flag=True, help="Run again whenever the config or its data is saved. Ctrl-C ends it.")
@with_sets
@with_json
def run(config: Path, watch: bool, sets: Sequence[str], json: bool) -> None:
    """Train, validate and write the submission."""
    if not watch:
        _run(config, sets, json, brief=False)
        return
    if not config.is_file():
        raise InputError(f"{config} is not a file. Paths start from the working folder.")
    with suppress(KeyboardInterrupt):
        _on_every_save(lambda: _inputs(config, sets), lambda: _run(config, sets, json, brief=True))


def _run(config: Path, sets: Sequence[str], json: bool, brief: bool) -> None:
    from pipeline import stages
    from pipeline.config.source import read_config

    show_run(stages.run(read_config(config, sets), SILENT if brief else Terminal()), json, brief)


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


def _inputs(config: Path, sets: Sequence[str]) -> list[Path]:
    """The config, and its data if it can be read."""
    from pipeline.config.source import read_config

    with suppress(PipelineError):
        return [config, *map(Path, read_config(config, sets).config.data.paths.values())]
    return [config]


def _on_every_save(inputs: Callable[[], list[Path]], work: Callable[[], None]) -> None:
    """Folders are watched, not files, since many editors save by renaming a new file over the old."""
    from watchfiles import watch

    while True:
        paths = inputs()
        before = _versions(paths)
        try:
            work()
        except PipelineError as error:
            tell_error(error)
        note("for changes; Ctrl-C ends it", "watching")
        folders = {path.resolve().parent for path in paths if path.resolve().parent.is_dir()}
        events = watch(
            *folders,
            watch_filter=None,
            step=QUIET_MS,
            rust_timeout=RECHECK_MS,
            yield_on_timeout=True,
            recursive=False,
        )
        while _versions(paths) == before or not paths[0].exists():
            next(events)
        events.close()


def _versions(paths: list[Path]) -> dict[Path, tuple[int, int, int]]:
    versions = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            versions[path] = status.st_mtime_ns, status.st_size, status.st_ino
    return versions
