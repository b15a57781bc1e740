"""Write a run folder."""

import io
import os
import shutil
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.files import staged, write_through, writing
from pipeline.runs.record import RUNS


def new_id() -> str:
    while (RUNS / (name := os.urandom(4).hex()[:7])).exists():
        pass
    return name


def as_npz(**arrays: Any) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, **{name: array for name, array in arrays.items() if array is not None})
    return packed.getvalue()


def store(run_id: str, files: Mapping[str, bytes], submission: Path | None) -> Path:
    """Everything is written under a hidden name first, so a full disk or a kill leaves nothing to be seen."""
    folder, draft = RUNS / run_id, RUNS / f".{run_id}.part"
    with staged(submission, files["submission.csv"]) if submission else nullcontext():
        try:
            with writing(folder):
                draft.mkdir(parents=True)
                for name, content in files.items():
                    write_through(draft / name, content)
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder
