"""Time things in turns, and lay the results out."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ["PIPELINE_TEST_DATA"]).resolve() if "PIPELINE_TEST_DATA" in os.environ else None


class Row(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        return f"| {' | '.join(self[:-1])} | {'' if self.met is None else 'yes' if self.met else '**no**'} |"


def speed_row(work: str, ours: float, peer: float, name: str, target: float | None) -> Row:
    met = None if target is None else peer / ours >= target
    return Row(
        work,
        seconds(ours),
        f"{seconds(peer)} {name}",
        f"{peer / ours:.1f}x",
        f"{target:g}x" if target else "",
        met,
    )


def needs_data(work: str) -> Row:
    return Row(work, "skipped: set PIPELINE_TEST_DATA")


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{1000 * value:.3g} ms"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(*works: Callable[[], object], turns: int = 5, rest: float = 0) -> list[float]:
    """Each one's median time. `rest` lets the threads that the last one left spinning fall asleep."""
    times = [[(time.sleep(rest), timed(work))[1] for work in works] for _ in range(turns)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


class Usage(NamedTuple):
    seconds: float
    peak: float  # GiB
    output: str


# A child's peak memory starts from its parent's, so a small go-between starts the process that is measured.
_GO_BETWEEN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def process(*arguments: object) -> Usage:
    command = [sys.executable, "-c", _GO_BETWEEN, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    output, _, last = done.stdout.rstrip().rpartition("\n")
    elapsed, peak = map(float, last.split())
    return Usage(elapsed, peak / (2**30 if sys.platform == "darwin" else 2**20), output)


def processes_in_turns(*commands: list[object], turns: int = 7) -> list[Usage]:
    usages = [[process(*command) for command in commands] for _ in range(turns)]
    return [sorted(column)[turns // 2] for column in zip(*usages, strict=True)]


def pipeline(*arguments: object) -> list[object]:
    return ["-m", "pipeline", *arguments]


def peer(name: str, *arguments: object) -> list[object]:
    return [ROOT / "benchmarks" / "peers" / f"{name}.py", *arguments]


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty working folder, with the shipped configs and data."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(ROOT / "configs", "configs")
        shutil.copytree(ROOT / "data/raw/titanic", "data/raw/titanic")
        yield Path(folder)
