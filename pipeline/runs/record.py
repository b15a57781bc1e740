"""The small files of a run folder, and how to find runs. No NumPy here, so that `runs` starts at once."""

import os
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from pipeline.errors import InputError, listed, quoted
from pipeline.evaluation.scores import Scores
from pipeline.options import State
from pipeline.runs.migrate import from_format_1

FORMAT = 2
RUNS = Path("runs")
Stored = TypeVar("Stored")


class TrainScores(State, frozen=True):
    initial_loss: float
    loss: float  # for amounts, as their metric measures it: RMSE, RMSLE or MAE
    accuracy: float | None  # None for amounts


class Record(State, frozen=True):
    """run.json"""

    format: int
    id: str
    created: str  # UTC, ISO 8601
    config_path: str | None
    config: dict[str, Any]
    changed: list[str] | None  # from the nearest earlier run of its file, if there was one
    hashes: dict[str, str]  # sha256 by role: train, test, sample_submission, submission
    pairing: str
    rows: int
    train: TrainScores
    converged: bool
    scores: Scores | None
    submission: str | None  # where the user's copy went
    baseline: str | None = None  # the earlier run that it was compared with
    settings: list[str] = []  # what --set changed
    config_text: str | None = None  # the file's own text, if --set changed it
    members: dict[str, float] = {}  # of a blend: each run that it averages, with its weight


class Submitted(State, frozen=True):
    """submitted.json: what Kaggle said."""

    competition: str
    ref: int
    description: str
    status: str  # pending, complete or error
    score: str | None = None
    error: str | None = None


class Versioned(msgspec.Struct):
    format: int = 1  # some files of format 1 do not say


def read_json(path: Path, kind: type[Stored], dec_hook: Any = None) -> Stored:
    try:
        content = path.read_bytes()
        if (found := msgspec.json.decode(content, type=Versioned).format) > FORMAT:
            raise InputError(
                f"{path} is in format {found}, from a later release. Upgrade logit-pipeline to open it."
            )
        stored = msgspec.json.decode(content)
        return msgspec.convert(from_format_1(stored) if found == 1 else stored, kind, dec_hook=dec_hook)
    except InputError:
        raise
    except (
        OSError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        msgspec.DecodeError,
        RecursionError,
    ) as error:
        raise damaged(path, getattr(error, "strerror", None) or error) from None


def damaged(path: Path, reason: object) -> InputError:
    return InputError(
        f"{path} is damaged ({reason}). Restore it, or delete the folder and run its config again."
    )


class Entry(NamedTuple):
    folder: Path
    record: Record

    @property
    def submitted(self) -> Submitted | None:
        path = self.folder / "submitted.json"
        return read_json(path, Submitted) if path.exists() else None


def open_entry(folder: Path) -> Entry:
    return Entry(folder, read_json(folder / "run.json", Record))


def _names() -> list[str]:
    if not RUNS.is_dir():
        return []
    return [entry.name for entry in os.scandir(RUNS) if entry.is_dir() and not entry.name.startswith(".")]


def history(faults: list[str] | None = None) -> list[Entry]:
    """The runs that can be read, oldest first. What is wrong with the others goes into `faults`."""
    entries = []
    for name in _names():
        try:
            entries.append(open_entry(RUNS / name))
        except InputError as error:
            if faults is not None:
                faults.append(str(error))
    return sorted(entries, key=lambda entry: entry.record.created)


def find_folder(run: str | os.PathLike[str]) -> Path:
    """From an id, a unique prefix of one, `latest`, or the path of a run folder or of its model.json."""
    name, path = str(run), Path(run)
    if name == "latest":
        if entries := history():
            return entries[-1].folder
        raise InputError("there are no runs in this folder yet. Make one with: python -m pipeline run CONFIG")
    names = _names()
    if name not in names and (path / "model.json").exists():
        return path
    if path.name == "model.json" and path.exists():
        return path.parent
    found = (
        [name]
        if name in names
        else sorted(other for other in names if name and other.startswith(name.lower()))
    )
    if len(found) > 1:
        raise InputError(f"{quoted(name)} could be any of the runs {listed(found)}. Type more of the id.")
    if not found:
        raise InputError(f"no run {quoted(name)}. List them with: python -m pipeline runs")
    return RUNS / found[0]
