"""Arguments in, tables out. Each command imports what it needs, so that the others start at once."""

import gc
import io
import os
import sys

from pipeline.errors import PipelineError

# As --help lists them: in the order that people come to need them.
ORDER = (
    "init run prepare runs compare ablate search explain report predict config download submit "
    "gradcheck schema"
)


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # or a path in another script could not be opened
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the solvers spread their own work over the cores
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    from pipeline.cli import competing, inspecting, starting, training  # noqa: F401
    from pipeline.cli.app import app
    from pipeline.cli.console import tell

    app.registered_commands.sort(
        key=lambda command: ORDER.split().index(getattr(command.callback, "__name__", ""))
    )
    try:
        app(prog_name="pipeline")
    except PipelineError as error:
        for line in str(error).split("\n"):
            tell(f"error: {line}")
        sys.exit(error.exit_status)
    except MemoryError:
        tell("error: out of memory. Use fewer rows or terms, or a larger machine.")
        sys.exit(1)
    finally:
        gc.freeze()  # spares the interpreter a last collection on its way out
