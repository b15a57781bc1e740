"""A DataFrame in place of a file. It is saved, so that its runs can be opened again like any other."""

import hashlib
import os
from typing import Any

import pandas as pd

from pipeline.data.frames import to_parquet
from pipeline.errors import InputError
from pipeline.files import write_atomically
from pipeline.runs.record import RUNS

FRAMES = RUNS / ".frames"
TableLike = pd.DataFrame | str | os.PathLike[str]


def as_path(given: Any, role: str) -> str:
    """Equal frames get one file, named for its contents."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    if not isinstance(given, pd.DataFrame):
        raise InputError(f"{role} should be a pandas DataFrame or a path, not a {type(given).__name__}.")
    content = to_parquet(given, f"the {role} DataFrame")
    path = FRAMES / f"{role}-{hashlib.sha256(content).hexdigest()[:12]}.parquet"
    if not path.exists():
        write_atomically(path, content)
    return path.as_posix()
