"""The application, and the arguments that commands share."""

from pathlib import Path

import click
from click import argument, option

# As --help lists them: in the order that people come to need them.
ORDER = (
    "init describe run prepare runs compare ablate search blend effects explain report predict config "
    "download submit gradcheck schema"
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.commands, key=ORDER.split().index)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)


app = _Commands(
    help="A Kaggle pipeline around a logistic regression that anyone can read.\n\nStart with: "
    "pipeline init titanic",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)

RUN_HELP = "RUN is a run's id, a unique prefix of it, `latest`, or its folder."
config_file = argument("config", type=Path)
with_sets = option(
    "--set",
    "sets",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override the config: model.l2=0.5, features+=Fare, features-=Age. Repeatable.",
)
with_json = option("--json", is_flag=True, help="Print one JSON document and nothing else.")
with_force = option("--force", is_flag=True, help="Replace files that exist.")
