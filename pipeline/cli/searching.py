"""The `search` command."""

from collections.abc import Sequence
from pathlib import Path

from click import FloatRange, option

from pipeline.cli import views
from pipeline.cli.app import app, config_file, with_force, with_json, with_sets
from pipeline.cli.console import Terminal, labelled, show, show_json, table


@app.command()
@config_file
@option("--out", required=True, type=Path, metavar="NEW", help="Where to write the config that it finds.")
@option("--minutes", default=2, type=FloatRange(0, 100_000), help="Stop after this long at the latest.")
@option("--skip", multiple=True, metavar="COLUMN", help="Build nothing new on this column. Repeatable.")
@with_sets
@with_force
@with_json
def search(
    config: Path, out: Path, minutes: float, skip: Sequence[str], sets: Sequence[str], force: bool, json: bool
) -> None:
    """Find better features and a penalty."""
    from pipeline.config.source import read_config
    from pipeline.files import claim
    from pipeline.search import search as searching
    from pipeline.stages import load_and_prepare

    source = read_config(config, sets)
    claim(out, [config, *source.config.data.paths.values()], force)
    with source.placing_errors():
        result = searching.search(
            source,
            load_and_prepare(source, Terminal(), everything=True),
            out,
            minutes,
            skip,
            Terminal(),
        )
    if json:
        show_json(result)
        return
    held_out = result["held_out"]
    names = {"baseline": "no features", "start": str(config), "found": str(out)}
    rows = [
        (name, *("" if score is None else f"{score:.4f}" for score in held_out[key].values()))
        for key, name in names.items()
    ]
    show()
    table(
        [
            f"on {held_out['rows']:,} rows kept out of the search",
            *(views.title(name) for name in held_out["found"]),
        ],
        rows,
        "<>>"[: len(rows[0])],
    )
    show()
    labelled(
        "stopped", f"{result['stopped']}, after {result['seconds']:.0f} s and {len(result['gains'])} gains"
    )
    labelled("config", out.as_posix())
