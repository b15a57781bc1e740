"""How time and memory grow when the rows, columns, levels, classes or terms grow tenfold.

Each case runs in one process on four inputs: a tiny one that pays for the imports, a tiny one whose cost is
the start-up, a small one and a large one. Growth is (large - start-up) / (small - start-up).
"""

import itertools
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.measure import ROOT, Row, process, scratch, seconds

FACTOR = 10
MAX_GROWTH = 12  # linear, with room for sorting and for caches

# A smaller cost is mostly noise, so it counts as this much. The growth shown is then a lower bound.
MIN_SECONDS, MIN_MIB = 0.05, 20


class Shape(NamedTuple):
    rows: int = 200
    columns: int = 2  # of numbers, beside three of text
    levels: int = 5  # of the column Level
    classes: int = 2
    terms: int = 0  # products of two numbers, which are then the only numeric features


TINY = Shape()
SMALL = {  # the large input has FACTOR times as many of the one dimension
    "rows": Shape(rows=100_000, columns=6, levels=100),
    "columns": Shape(rows=1_000, columns=200),
    "levels": Shape(rows=40_000, levels=2_000),
    "classes": Shape(rows=4_000, columns=40, classes=4),
    "terms": Shape(rows=5_000, columns=20, terms=10),
}
ALL = tuple(SMALL)


class Case(NamedTuple):
    name: str
    code: str  # Python, which may use `pipeline` and `command(line)`
    dimensions: tuple[str, ...] = ALL
    refits_per: str = ""  # one fit for each of these is the job itself, so the time is judged per fit


def command(line: str) -> str:
    return f"command({line!r})"


def term(text: str) -> str:
    return command(f"run base.yaml --set 'features+={text}'")


def step(text: str) -> str:
    return command(f"run base.yaml --set 'prepare+={text}' --set features+=New")


ROWS, ROWS_AND_LEVELS = ("rows",), ("rows", "levels")
NOT_COLUMNS = ("rows", "levels", "classes", "terms")  # a fit for each of 2,000 columns would take minutes
CASES = [  # in order: those that read a run or a config come after those that make it
    Case("pipeline.run", "pipeline.run('base.yaml', 'model.l2=2')"),
    Case("run", command("run base.yaml")),
    Case("compare", command("compare")),
    Case("predict", command("predict latest train.csv --out predicted.csv")),
    Case("explain", command("explain latest 1")),
    Case("report", command("report")),
    Case("effects", command("effects latest")),
    Case("describe", command("describe base.yaml")),
    Case("prepare", command("prepare base.yaml --out prepared.csv"), ("rows", "columns", "levels")),
    Case("gradcheck", command("gradcheck base.yaml")),
    Case("ablate", command("ablate base.yaml --set validation.folds=2"), NOT_COLUMNS, refits_per="terms"),
    Case("init", command("init --train train.csv --target y --out new.yaml")),
    Case("search", command("search base.yaml --out found.yaml")),
    Case("run on what search found", command("run found.yaml")),
    Case("run with trees", command("run base.yaml --set model.kind=trees --set validation.folds=2")),
    Case("blend", "pipeline.blend(*(pipeline.run('base.yaml', f'model.l2={l2}') for l2 in (1, 9)))"),
    Case("step encode", step("{encode: {name: New, column: Kind, values: {a: 0, b: 1}, default: 2}}"), ROWS),
    Case("step fill", step("{fill: {name: New, column: x0, with: median, by: [Level]}}"), ROWS_AND_LEVELS),
    Case("step extract", step('{extract: {name: New, column: Name, pattern: "Family(.)"}}'), ROWS),
    Case("step derive", step('{derive: {New: "length(concat(Name, Level)) + abs(x1)"}}'), ROWS),
    Case("step bin", step("{bin: {name: New, column: x0, quantiles: 8}}"), ROWS),
    Case("step group", step("{group: {name: New, by: Level, column: x1, stat: median}}"), ROWS_AND_LEVELS),
    Case("step target_rate", step("{target_rate: {name: New, by: Level, smoothing: 5}}"), ROWS_AND_LEVELS),
    Case("term missing", term("{missing: x0}"), ROWS),
    Case("term cross", term("{cross: [Level, Kind, x1]}"), ROWS_AND_LEVELS),
    Case("term spline", term("{spline: x1}"), ROWS),
    Case("term curve", term("{curve: x1}"), ROWS),
    Case("term surface", term("{surface: [x0, x1]}"), ROWS),
    Case("term words", term("{words: Name}"), ROWS),
    Case("term poly", term("{poly: {columns: [x0, x1], degree: 3}}"), ROWS),
]


class Growth(NamedTuple):
    case: str
    time: float
    memory: float
    times: str  # the small input's and the large one's, in words


def rows() -> Iterator[Row]:
    for dimension, small in SMALL.items():
        size = getattr(small, dimension)
        large = small._replace(**{dimension: FACTOR * size})
        shapes = {"imports": TINY, "start-up": TINY, "small": small, "large": large}
        with scratch():
            for folder, shape in shapes.items():
                write_inputs(Path(folder), shape)
            growths = [measure(case, dimension, *shapes) for case in CASES if dimension in case.dimensions]
        yield summary(f"{size:,} to {FACTOR * size:,} {dimension}, worst of {len(growths)}", growths)


def measure(case: Case, dimension: str, *folders: str) -> Growth:
    try:
        output = process("-P", ROOT / "benchmarks/in_folders.py", case.code, *folders).output
    except RuntimeError as error:
        print(f"{dimension}: {case.name} did not finish:\n{error}", file=sys.stderr)
        return Growth(case.name, math.inf, math.inf, "did not finish")
    times, peaks = np.array(json.loads(output.splitlines()[-1]))[1:].T
    small, large = np.maximum(times[1:] - times[0], 0)
    small_peak, large_peak = peaks[1:] - peaks[0]
    per_fit = case.refits_per == dimension
    growth = Growth(
        f"{case.name}, per fit" if per_fit else case.name,
        large / max(small, MIN_SECONDS) / (FACTOR if per_fit else 1),
        large_peak / max(small_peak, MIN_MIB),
        f"{seconds(small)} to {seconds(large)}",
    )
    print(
        f"{dimension}: {growth.case}: {growth.time:.1f}x time ({growth.times}, after {seconds(times[0])} of "
        f"start-up), {growth.memory:.1f}x memory ({small_peak:.0f} to {large_peak:.0f} MiB)",
        file=sys.stderr,
    )
    return growth


def summary(work: str, growths: list[Growth]) -> Row:
    by_time = max(growths, key=lambda growth: growth.time)
    by_memory = max(growths, key=lambda growth: growth.memory)
    return Row(
        work,
        f"{by_time.case}: {by_time.times}",
        "",
        f"{by_time.time:.1f}x time; {by_memory.memory:.1f}x memory ({by_memory.case})",
        f"at most {MAX_GROWTH}x",
        bool(by_time.time <= MAX_GROWTH and by_memory.memory <= MAX_GROWTH),
    )


def write_inputs(folder: Path, shape: Shape) -> None:
    folder.mkdir()
    table = make_table(shape)
    pyarrow.csv.write_csv(table, folder / "train.csv")
    pyarrow.csv.write_csv(table.slice(0, shape.rows // 10).drop_columns("y"), folder / "test.csv")
    numbers = [f"x{number}" for number in range(shape.columns)]
    pairs = itertools.islice(itertools.combinations(numbers, 2), shape.terms)
    config = {
        "data": {"train": "train.csv", "test": "test.csv", "id": "Id", "target": "y"},
        "features": [*([{"cross": pair} for pair in pairs] or numbers), "Kind", {"onehot": "Level"}],
        "validation": {"folds": 5, "repeats": 1},  # the defaults depend on the number of rows
    }
    (folder / "base.yaml").write_text(json.dumps(config, indent=1))


def make_table(shape: Shape) -> pa.Table:
    random = np.random.default_rng(21)
    numbers = random.standard_normal((shape.columns, shape.rows)).round(3)
    level = random.integers(shape.levels, size=shape.rows)
    logits = numbers.T @ random.standard_normal((shape.columns, shape.classes)) / math.sqrt(shape.columns)
    logits += random.normal(scale=0.5, size=(shape.levels, shape.classes))[level]
    names = random.integers(3000, size=(shape.rows, 2)).tolist()
    return pa.table(
        {
            "Id": np.arange(shape.rows),
            "Kind": random.choice(list("abcd"), shape.rows),
            "Level": [f"L{code}" for code in level.tolist()],
            "Name": [f"Given{given} Family{family}" for given, family in names],
            **{
                f"x{number}": pa.array(values, mask=random.random(shape.rows) < 0.02)
                for number, values in enumerate(numbers)
            },
            "y": (logits + random.gumbel(size=logits.shape)).argmax(axis=1),
        }
    )
