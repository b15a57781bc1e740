"""The commands that read saved runs."""

import sys
from pathlib import Path
from typing import Any

from click import argument, option

from pipeline.cli import views
from pipeline.cli.app import RUN_HELP, app, with_force, with_json
from pipeline.cli.console import labelled, note, show, show_json, table
from pipeline.errors import InputError, listed, quoted, suggest
from pipeline.runs.record import Entry, find_folder, history


@app.command()
@option("--competition", metavar="NAME", help="Only the runs whose config names this one.")
@with_json
def runs(competition: str | None, json: bool) -> None:
    """List the runs, oldest first, by competition."""
    faults: list[str] = []
    rows = [_listed(entry, faults) for entry in history(faults)]
    for fault in faults:
        note(fault)
    # The competition of the newest run comes last, where the eye is.
    names = list(dict.fromkeys(row["competition"] for row in reversed(rows)))[::-1]
    if competition and rows:
        if competition not in names:
            known = [name for name in names if name]
            remedy = suggest(competition, known) if known else "A config names it in data.competition."
            raise InputError(f"no run is of the competition {quoted(competition)}. {remedy}")
        names, rows = [competition], [row for row in rows if row["competition"] == competition]
    if json:
        show_json({"runs": rows, "damaged": faults})
        return
    if not rows:
        show("No runs yet. Make one with: python -m pipeline run CONFIG")
    for name in names:
        if len(names) > 1:
            show()
            show(name or "(no competition)")
        cells = [_cells(row) for row in rows if row["competition"] == name]
        table(["run", "config", "what changed", "validation", "Kaggle"], cells, "<<<>>")
    if any(row["validation"] and row["validation"]["optimistic"] for row in rows):
        show("* optimistic: a search chose the features on these rows")


def _listed(entry: Entry, faults: list[str]) -> dict[str, Any]:
    record, scores, submitted = entry.record, entry.record.scores, None
    try:
        submitted = entry.submitted
    except InputError as error:
        faults.append(str(error))
    return {
        "run": entry.folder.name,
        "created": record.created,
        "config": record.config_path,
        "competition": record.config.get("data", {}).get("competition"),
        "changed": record.changed,
        **({"members": record.members} if record.members else {}),
        "validation": scores
        and {"metric": scores.metric, "mean": scores.mean(), "optimistic": scores.optimistic},
        "kaggle": submitted and {"status": submitted.status, "score": submitted.score},
    }


def _cells(row: dict[str, Any]) -> list[str]:
    validation, kaggle = row["validation"], row["kaggle"]
    short = {"accuracy": "acc", "log_loss": "loss"}
    name = Path(row["config"]).stem if row["config"] else "(dict)"
    changed = "(first)" if row["changed"] is None else listed(row["changed"], 2) or "(nothing)"
    if "members" in row:
        name, changed = "(blend)", listed(row["members"], 3)
    return [
        row["run"],
        name,
        changed,
        f"{'*' * validation['optimistic']}{short.get(validation['metric'], validation['metric'])} "
        f"{validation['mean']:.4f}"
        if validation
        else "",
        kaggle["score"] or kaggle["status"] if kaggle else "",
    ]


@app.command()
@argument("before", metavar="[A]", required=False)
@argument("after", metavar="[B]", default="latest")
@with_json
def compare(before: str | None, after: str, json: bool) -> None:
    """Did the edit help? Compare two runs.

    By default, the latest run and the earlier one whose config is nearest.
    """
    from pipeline.runs.compare import compare as compare_runs
    from pipeline.runs.run import Run

    if before is None:
        entries = history()
        if len(entries) < 2:
            raise InputError("compare needs two runs. Run a config, edit it, and run it again.")
        names, nearest = [entry.folder.name for entry in entries], entries[-1].record.baseline
        before = nearest if nearest in names else names[-2]
    comparison = compare_runs(Run(find_folder(before)), Run(find_folder(after)))
    if json:
        show_json(comparison.summary())
    else:
        views.show_comparison(comparison)


@app.command(epilog=RUN_HELP)
@argument("run", default="latest")
@with_json
def config(run: str, json: bool) -> None:
    """Print a run's exact config."""
    from pipeline.data.encoding import decode
    from pipeline.files import read_bytes

    path = find_folder(run) / "config.yaml"
    if json:
        from pipeline.runs.record import open_entry

        show_json(open_entry(path.parent).record.config)
    else:
        text = decode(read_bytes(path), str(path))
        if sys.stdout.isatty():
            for line in text.splitlines():
                show(line.expandtabs(4))
        else:  # into a file, which must read back the same whatever the console's encoding is
            sys.stdout.buffer.write(text.encode())
            sys.stdout.flush()


@app.command(epilog=RUN_HELP)
@argument("run")
@argument("file", type=Path)
@option("--out", required=True, type=Path, metavar="FILE", help="The CSV to write.")
@option("--probabilities", is_flag=True, help="One column per class, in place of the label.")
@with_force
@with_json
def predict(run: str, file: Path, out: Path, probabilities: bool, force: bool, json: bool) -> None:
    """Score new rows with a saved model."""
    from pipeline.data.write import to_csv
    from pipeline.runs.predict import predict as predict_rows
    from pipeline.runs.run import Run
    from pipeline.runs.written import claim_csv, write_csv

    saved = Run(find_folder(run))
    claim_csv(out, [file, *saved.inputs()], force)
    columns, notes = predict_rows(saved.model, file, probabilities)
    write_csv(out, to_csv(columns))
    rows = len(columns)
    for text in notes:
        note(text)
    if json:
        show_json({"rows": rows, "columns": list(columns), "out": out.as_posix(), "notes": notes})
    else:
        labelled("predicted", f"{rows:,} rows, written to {out}")


@app.command(epilog=RUN_HELP)
@argument("run")
@argument("row", metavar="ID")
@with_json
def explain(run: str, row: str, json: bool) -> None:
    """Show why one row got its prediction.

    ID is a test or training row's id; with no id column, a training row's number.
    """
    from pipeline.runs.run import Run

    saved = Run(find_folder(run))
    found = saved.explanation(row)
    if json:
        show_json(found.summary())
    else:
        views.show_explanation(found, saved.model.target)


@app.command(epilog=RUN_HELP)
@argument("run", default="latest")
@with_json
def report(run: str, json: bool) -> None:
    """Write a run's report.html."""
    from pipeline.report.page import write_report
    from pipeline.runs.run import Run

    path = write_report(Run(find_folder(run))).as_posix()
    if json:
        show_json({"report": path})
    else:
        labelled("report", path)
