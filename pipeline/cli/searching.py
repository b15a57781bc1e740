"""The `search` command."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from click import FloatRange, option

from pipeline.cli import views
from pipeline.cli.app import app, config_file, with_force, with_json, with_sets
from pipeline.cli.console import Terminal, labelled, show, show_json, table


@app.command()
@config_file
@option("--out", required=True, type=Path, metavar="NEW", help="Where to write the config that it finds.")
@option("--minutes", default=2, type=FloatRange(0, 100_000), help="End within this time, scoring included.")
@option("--skip", multiple=True, metavar="COLUMN", help="Build nothing new on this column. Repeatable.")
@with_sets
@with_force
@with_json
def search(
    config: Path, out: Path, minutes: float, skip: Sequence[str], sets: Sequence[str], force: bool, json: bool
) -> None:
    """Find better features, each with its own penalty."""
    started = time.monotonic()
    from pipeline.config.source import read_config
    from pipeline.selection import search as searching
    from pipeline.selection.greedy import Clock

    source, clock = read_config(config, sets), Clock(started, minutes)
    result = searching.search(source, out, force, skip, clock, Terminal()).summary
    for name, why in result["left_out"].items():
        Terminal().say("note", f"Left out {name}: {why}")
    if json:
        show_json(result)
        return
    names = {"baseline": "no features", "start": config.as_posix(), "found": out.as_posix()}
    show()
    if result["held_out"]:
        _show_scores(result["held_out"], names)
        show()
    gains = f"{len(result['gains'])} new line{'s' * (len(result['gains']) != 1)}"
    labelled("stopped", f"{result['stopped']}, after {result['seconds']:.0f} s and {gains}")
    labelled("config", out.as_posix())
    if result["held_out"]:
        labelled("verdict", _verdict(result["verdict"], result["difference"], result["held_out"]))
        labelled("submit", names[result["submit"]])


def _show_scores(held_out: dict[str, Any], names: dict[str, str]) -> None:
    rows = [
        (name, *("" if score is None else f"{score:.4f}" for score in held_out[key].values()))
        for key, name in names.items()
    ]
    header = [f"on {held_out['rows']:,} rows kept out of the search", *map(views.title, held_out["found"])]
    table(header, rows, "<>>"[: len(header)])


def _verdict(verdict: str, differences: dict[str, Any], held_out: dict[str, Any]) -> str:
    name = differences["decided_by"]
    change = differences.get(name, differences["metric"])
    words = {"better": "better than its start", "worse": "worse than its start"}
    finding = words.get(verdict, "no better than its start, within noise")
    if not held_out["beats_baseline"] and verdict != "worse":
        if change["low"] * change["high"] > 0:
            finding = "just less overfitted than its start"
        finding = f"no better than no features at all, and {finding}"
    return (
        f"{finding}: {views.title(name)} "
        f"{change['change']:+.4f} (95% interval {change['low']:+.4f} to {change['high']:+.4f})"
    )
