"""Arguments in, tables out. A command imports what it needs as it runs, so the others start at once."""

import gc
import io
import os
import sys
from importlib import import_module
from pkgutil import iter_modules

from pipeline.errors import PipelineError


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # or a path in another script could not be opened
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the solvers spread their own work over the cores
    gc.set_threshold(1_000_000)  # imports make many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    for module in iter_modules(__path__):  # each registers its commands
        import_module(f"{__name__}.{module.name}")
    from pipeline.cli.app import app
    from pipeline.cli.console import tell, tell_error

    try:
        app(prog_name="pipeline")
    except PipelineError as error:
        tell_error(error)
        sys.exit(error.exit_status)
    except OSError as error:  # each file has a message of its own, so this is most likely the output
        tell(f"error: {error.strerror or error}. Check {error.filename or 'where the output goes'}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try the same write again as it exits
        sys.exit(1)
    except MemoryError:
        tell("error: out of memory. Use fewer rows or terms, or a larger machine.")
        sys.exit(1)
    finally:
        gc.freeze()  # spares the interpreter a last collection on its way out
