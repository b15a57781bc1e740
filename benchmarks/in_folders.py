"""`in_folders.py CODE FOLDER...` runs the code in each folder in turn, in this one process, so that only the
first pays for imports. The last line printed is JSON: each turn's CPU seconds and the peak memory so far."""

import faulthandler
import json
import resource
import shlex
import sys
import time
from contextlib import chdir

import pipeline.cli

MAX_SECONDS = 180  # a turn that takes longer is stopped, with a traceback that shows where it was
MAXRSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


def command(line: str) -> None:
    sys.argv = ["pipeline", *shlex.split(line)]
    try:
        pipeline.cli.main()
    except SystemExit as stop:
        if stop.code:
            raise


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_PER_MIB


def main(code: str, *folders: str) -> None:
    costs = []
    for folder in folders:
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
        with chdir(folder):
            start = time.process_time()
            exec(code, {"command": command, "pipeline": pipeline})
            costs.append((time.process_time() - start, peak_mib()))
    print(json.dumps(costs))


if __name__ == "__main__":
    main(*sys.argv[1:])
