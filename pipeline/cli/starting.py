"""The commands that set a folder up."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.cli.app import Force, Json, app
from pipeline.cli.console import labelled, note, show_json
from pipeline.errors import InputError


@app.command()
def init(
    starter: Annotated[
        str | None,
        Argument(metavar="[STARTER]", help="titanic, spaceship-titanic, admissions, microchips..."),
    ] = None,
    train: Annotated[
        str | None, Option(metavar="FILE", help="Your own labelled table, in place of a starter.")
    ] = None,
    test: Annotated[str | None, Option(metavar="FILE", help="The table to predict.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    id: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that names each row, if it is not found.")
    ] = None,
    sample_submission: Annotated[str | None, Option(metavar="FILE")] = None,
    metric: Annotated[str | None, Option(help="accuracy, auc, log_loss or f1.")] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B,...", help="Names for files that have no header.")
    ] = None,
    competition: Annotated[
        str | None, Option(metavar="NAME", help="Its name on Kaggle, for `submit`.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="CONFIG", help="Where to write the config for --train.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write a starter config, or one for any table."""
    from pipeline.starter.shipped import starters, write_starter

    given = {
        "train": train,
        "test": test,
        "target": target,
        "id": id,
        "sample_submission": sample_submission,
        "competition": competition,
    }
    if starter and not any([*given.values(), metric, columns, out]):
        files = write_starter(starter, force)
        summary, config = {"config": f"configs/{starter}.yaml", "files": files}, f"configs/{starter}.yaml"
    elif train and target and out and not starter:
        from pipeline.config.check import check
        from pipeline.data.settings import DataSettings
        from pipeline.files import claim, write_atomically
        from pipeline.starter.tailored import tailor

        data = check(
            {**given, "columns": columns and [name.strip() for name in columns.split(",")]}, DataSettings
        )
        claim(out, data.paths.values(), force)
        text, found = tailor(data, metric, out)
        write_atomically(out, text.encode())
        for name, why in found["left_out"].items():
            note(f"Left out {name}: {why}")
        summary, files, config = found, [out.as_posix()], out.as_posix()
    else:
        raise InputError(f"give either a starter ({', '.join(starters())}), or --train, --target and --out.")
    if json:
        show_json(summary)
        return
    for file in files:
        labelled("written", file)
    labelled("next", f"python -m pipeline run {config}")


@app.command()
def schema(
    markdown: Annotated[bool, Option("--markdown", help="The reference page instead.")] = False,
) -> None:
    """Print the configs' JSON Schema, for editors."""
    import json

    from pipeline.config import reference

    print(reference.markdown() if markdown else json.dumps(reference.json_schema(), indent=1))
