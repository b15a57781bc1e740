"""The commands that look into a config without recording a run."""

from collections.abc import Sequence
from pathlib import Path

from click import IntRange, option

from pipeline.cli import views
from pipeline.cli.app import app, config_file, with_force, with_json, with_sets
from pipeline.cli.console import Terminal, note, show, show_json, table
from pipeline.errors import PipelineError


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
            "index": entry.at,
            "analytic": entry.analytic,
            "numeric": entry.numeric,
            "error": entry.error,
        }
        for name, entry in zip(names, result.entries, strict=True)
    ]
    if json:
        show_json({"passed": result.passed, "max_error": result.worst.error, "slopes": rows})
    else:
        table(
            ["term", "analytic", "numeric", "error"],
            [
                (name, f"{entry.analytic:.8f}", f"{entry.numeric:.8f}", f"{entry.error:.1e}")
                for name, entry in zip(names, result.entries, strict=True)
            ],
            "<>>>",
        )
    if source.config.metric.task == "median amounts":
        note("This is the gradient of squared errors, by which each round of the median's fit is solved.")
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
@with_force
@with_json
def prepare(
    config: Path, test: bool, rows: int, out: Path | None, sets: Sequence[str], force: bool, json: bool
) -> None:
    """Show the table as the config's steps leave it."""
    from pipeline.config.source import read_config
    from pipeline.data.columns import kind_of, to_list
    from pipeline.data.write import for_spreadsheet
    from pipeline.runs.explain import shown
    from pipeline.runs.tables import prepared_table
    from pipeline.runs.written import claim_csv, write_csv
    from pipeline.stages import load_and_prepare

    source = read_config(config, sets)
    if out:
        claim_csv(out, [config, *source.config.data.paths.values()], force)
    with source.placing_errors():
        whole = prepared_table(load_and_prepare(source, everything=True), test)
    if out:
        write_csv(out, for_spreadsheet(whole))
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
        results = ablation.ablate(load_and_prepare(source, Terminal()), Terminal())
    advice = None
    if not all(result.verdict for result in results):
        advice = no_verdict_advice([source.config.model.solver])
    elif source.config.validation.optimistic:
        advice = "These figures are from the fifth of the rows that the search did not see."
    if json:
        show_json({"features": [result.summary() for result in results], "advice": advice})
        return
    show()
    views.show_ablation(results)
    if advice:
        note(advice)
