"""The commands that take a config and fit models."""

from collections.abc import Sequence
from pathlib import Path

from click import FloatRange, IntRange, option

from pipeline.cli import views
from pipeline.cli.app import app, config_file, with_force, with_json, with_sets
from pipeline.cli.console import Terminal, labelled, note, show, show_json, table
from pipeline.errors import PipelineError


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


@app.command()
@config_file
@with_sets
@with_json
def gradcheck(config: Path, sets: Sequence[str], json: bool) -> None:
    """Check the gradient against centred differences."""
    from pipeline.config.source import read_config
    from pipeline.evaluation.gradient import check_on_data
    from pipeline.stages import load_and_prepare

    source = read_config(config, sets)
    with source.placing_errors():
        result, names = check_on_data(load_and_prepare(source, Terminal()))
    rows = [
        {
            "term": name,
            "index": slope.at,
            "analytic": slope.analytic,
            "numeric": slope.numeric,
            "error": slope.error,
        }
        for name, slope in zip(names, result.slopes, strict=True)
    ]
    if json:
        show_json({"passed": result.passed, "max_error": result.worst.error, "slopes": rows})
    else:
        table(
            ["term", "analytic", "numeric", "error"],
            [
                (name, f"{slope.analytic:.8f}", f"{slope.numeric:.8f}", f"{slope.error:.1e}")
                for name, slope in zip(names, result.slopes, strict=True)
            ],
            "<>>>",
        )
    if not result.passed:
        raise PipelineError(str(result))
    if not json:
        show(result)


@app.command()
@config_file
@option("--test", is_flag=True, help="The test rows, not the training rows.")
@option("--rows", default=3, type=IntRange(1), help="How many rows to show.")
@option("--out", type=Path, metavar="FILE", help="Write the whole table as CSV.")
@with_sets
@with_json
def prepare(config: Path, test: bool, rows: int, out: Path | None, sets: Sequence[str], json: bool) -> None:
    """Show the table as the config's steps leave it."""
    from pipeline.config.source import read_config
    from pipeline.data.columns import kind_of, to_list
    from pipeline.data.write import for_spreadsheet
    from pipeline.files import claim_for_csv, write_atomically
    from pipeline.runs.explain import shown
    from pipeline.runs.tables import prepared_table
    from pipeline.stages import load_and_prepare

    source = read_config(config, sets)
    if out:
        claim_for_csv(out, [config, *source.config.data.paths.values()])
    with source.placing_errors():
        whole = prepared_table(load_and_prepare(source, everything=True), test)
    if out:
        write_atomically(out, for_spreadsheet(whole))
    head = whole.head(rows)
    columns = {
        name: (kind_of(whole[name]), int(whole[name].isna().sum()), to_list(head[name]))
        for name in whole.columns
    }
    if json:
        described = [
            {"name": name, "type": kind, "missing": missing, "values": values}
            for name, (kind, missing, values) in columns.items()
        ]
        show_json({"rows": len(whole), "columns": described, "out": out and out.as_posix()})
        return
    for first in range(0, len(head), 3):
        numbers = range(first, min(first + 3, len(head)))
        lines = [
            (name, kind, missing or "", *(shown(values[at]) for at in numbers))
            for name, (kind, missing, values) in columns.items()
        ]
        table(
            ["column", "type", "missing", *(f"row {at + 1}" for at in numbers)],
            lines,
            "<<>" + "<" * len(numbers),
        )
        show()
    show(f"{len(whole):,} rows" + (f", written to {out}" if out else "; --out FILE writes them all"))


@app.command()
@config_file
@with_sets
@with_json
def ablate(config: Path, sets: Sequence[str], json: bool) -> None:
    """Drop each feature in turn, and rank them."""
    from pipeline.config.source import read_config
    from pipeline.evaluation import ablate as ablation
    from pipeline.runs.compare import no_verdict_advice
    from pipeline.stages import load_and_prepare

    source = read_config(config, sets)
    with source.placing_errors():
        worths = ablation.ablate(load_and_prepare(source, Terminal()), Terminal())
    advice = (
        None if all(worth.verdict for worth in worths) else no_verdict_advice([source.config.model.solver])
    )
    if json:
        show_json({"features": [worth.summary() for worth in worths], "advice": advice})
        return
    show()
    rows = [
        (
            worth.feature,
            f"{worth.metric.change:+.4f}",
            f"{worth.log_loss.change:+.4f}",
            f"{worth.log_loss.high - worth.log_loss.change:.4f}",
            f"{worth.log_loss.t:.1f}",
            worth.verdict or "none",
        )
        for worth in worths
    ]
    header = ["without", source.config.metric.title, "log loss", "+/- 95%", "t", "verdict"]
    kept = [at for at in range(len(header)) if at != 1 or header[1] != header[2]]
    table(
        [header[at] for at in kept],
        [[row[at] for at in kept] for row in rows],
        "<" + ">" * (len(kept) - 2) + "<",
    )
    if advice:
        note(advice)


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
