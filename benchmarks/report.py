"""What a report costs: on Titanic, and as the rows grow past its samples."""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import pipeline as package
from benchmarks.growth import Shape, write_inputs
from benchmarks.measure import Row, in_turns, pipeline, processes_in_turns, scratch, seconds

MAX_IMPORTS = 3  # times the import of pyplot
SMALL, LARGE = 100_000, 1_000_000  # rows; both are more than any sample
MAX_GROWTH = 1.5  # counting the errors and finding the worst still reads every row once


def rows() -> Iterator[Row]:
    with scratch():
        for config in ("titanic", "titanic-best"):
            run = pipeline("run", f"configs/{config}.yaml", "--set")
            plain, reported, pyplot = processes_in_turns(
                [*run, "report=false"], [*run, "report=true"], ["-c", "import matplotlib.pyplot"]
            )
            added = reported.seconds - plain.seconds
            yield Row(
                f"Time that a report adds, {config}",
                seconds(added),
                f"{seconds(pyplot.seconds)} importing pyplot",
                f"{added / pyplot.seconds:.1f} of it",
                f"at most {MAX_IMPORTS}",
                added <= MAX_IMPORTS * pyplot.seconds,
            )

        runs = []
        for size in (SMALL, LARGE):
            write_inputs(Path(str(size)), Shape(rows=size, columns=6, levels=100))
            with chdir(str(size)):
                runs.append(package.run("base.yaml", "report=true"))  # which keeps the data in hand
        small, large = in_turns(*(run.report for run in runs))
        yield Row(
            f"A report of {SMALL:,} rows, then of {LARGE:,}, with the data loaded",
            f"{seconds(small)} to {seconds(large)}",
            "",
            f"{large / small:.2f}x time",
            f"at most {MAX_GROWTH}x",
            large <= MAX_GROWTH * small,
        )
