"""The application, and the arguments that commands share."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(
    help="A Kaggle pipeline around a logistic regression that anyone can read.\n\nStart with: "
    "pipeline init titanic",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ConfigFile = Annotated[Path, Argument(metavar="CONFIG", help="A YAML config.", readable=False)]
RunName = Annotated[
    str, Argument(metavar="RUN", help="A run's id, a unique prefix of it, `latest`, or its folder.")
]
Sets = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override the config: model.l2=0.5, features+=Fare, features-=Age. Repeatable.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]
