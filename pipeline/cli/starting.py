"""The commands that set a folder up."""

from pathlib import Path

from click import argument, option

from pipeline.cli.app import app, with_force, with_json
from pipeline.cli.console import labelled, note, show_json
from pipeline.errors import InputError, listed


@app.command()
@argument("starter", required=False)
@option("--train", metavar="PATH", help="Your own labelled table, or a folder of a competition's files.")
@option("--test", metavar="FILE", help="The table to predict.")
@option(
    "--target", metavar="COLUMN", help="The column to predict. Default: the one that the test file lacks."
)
@option("--id", metavar="COLUMN", help="The column that names each row, if it is not found.")
@option("--sample-submission", metavar="FILE", help="Gives the submission its form.")
@option("--metric", help="The competition's, such as accuracy, auc, log_loss, f1, qwk, rmse or rmsle.")
@option("--columns", metavar="A,B,...", help="Names for files that have no header.")
@option("--competition", metavar="NAME", help="Its name on Kaggle, for `submit`.")
@option(
    "--out", type=Path, metavar="CONFIG", help="Where to write the config for --train. Default: config.yaml."
)
@with_force
@with_json
def init(
    starter: str | None,
    metric: str | None,
    columns: str | None,
    out: Path | None,
    force: bool,
    json: bool,
    **given: str | None,
) -> None:
    """Write a starter config, or one for any table.

    STARTER is titanic, spaceship-titanic, admissions or microchips.
    """
    from pipeline.starter.shipped import starters, write_starter

    if starter and not any([*given.values(), metric, columns, out]):
        files = write_starter(starter, force)
        summary, config = {"config": f"configs/{starter}.yaml", "files": files}, f"configs/{starter}.yaml"
    elif given["train"] and not starter:
        from pipeline.starter.inputs import ROLES
        from pipeline.starter.tailored import tailor

        out = out or Path("config.yaml")
        names = columns and [name.strip() for name in columns.split(",")]
        found = tailor({**given, "columns": names}, metric, out, force)
        for text in [*(f"Left out {name}: {why}" for name, why in found.left_out.items()), *found.notes]:
            note(text)
        files, config = [out.as_posix()], out.as_posix()
        summary = {"config": config, **found.summary}
        if not json:
            labelled(
                "read", listed(f"{found['data'][role]} ({role})" for role in ROLES if role in found["data"])
            )
            labelled("target", f"{found['data']['target']}, scored by {found['validation']['metric']}")
    else:
        raise InputError(f"give either a starter ({', '.join(starters())}), or --train FILE or FOLDER.")
    if json:
        show_json(summary)
        return
    for file in files:
        labelled("written", file)
    labelled("next", f"python -m pipeline run {config}")


@app.command()
@option("--markdown", is_flag=True, help="The reference page instead.")
def schema(markdown: bool) -> None:
    """Print the configs' JSON Schema, for editors."""
    import json

    from pipeline.config import reference

    print(reference.markdown() if markdown else json.dumps(reference.json_schema(), indent=1), flush=True)
