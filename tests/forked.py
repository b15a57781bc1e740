"""Run a command in a process of its own that has the libraries loaded already, to spare their start-up."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from pipeline.cli import main


def forked(*arguments, before):
    """The exit status and what went to stderr. `before` is Python code to run first."""
    # A fork of the test process would inherit its threads' locks. The server has no threads.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["pipeline.api"])
    with tempfile.NamedTemporaryFile() as err:
        child = processes.Process(target=_command, args=(arguments, before, Path.cwd(), err.name))
        child.start()
        child.join(60)
        child.kill()
        said = Path(err.name).read_text()
    assert "Traceback" not in said, said
    return child.exitcode, said


def _command(arguments, before, folder, err):
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(err, os.O_WRONLY), 2)
    sys.argv = ["pipeline", *arguments]
    exec(before, {})
    main()
