"""The `blend` command."""

from collections.abc import Sequence

from click import argument

from pipeline.cli.app import RUN_HELP, app, with_json
from pipeline.cli.console import labelled
from pipeline.cli.running import show_run
from pipeline.runs.record import find_folder


@app.command(epilog=RUN_HELP)
@argument("runs", nargs=-1, metavar="RUN RUN...")
@with_json
def blend(runs: Sequence[str], json: bool) -> None:
    """Make a run that averages others.

    They must have the same folds. The weights are equal, unless fitted ones are better beyond noise.
    """
    from pipeline.runs import blend as blending
    from pipeline.runs.run import Run

    result = blending.blend([Run(find_folder(run)) for run in runs])
    if not json:
        members = result.record.members
        labelled("blend", " + ".join(f"{weight:.3g} x {run}" for run, weight in members.items()))
        if len(set(members.values())) == 1:
            labelled("", "equal weights, since fitted ones were not better beyond noise")
        else:
            labelled("", "fitted weights, which beat equal ones on rows that did not fit them")
    show_run(result, json, brief=True)
