"""Find a competition's files in a folder by their usual names."""

import re
from pathlib import Path

from pipeline.data.read import SUFFIXES
from pipeline.errors import InputError, listed

# The first pattern that fits a file's name gives its role.
_ROLES = {
    "sample_submission": r"sampl|submi",
    "labels": r"label|target|solution|answer|(^|[^a-z])y([^a-z]|$)",
    "test": r"(^|[^a-z])test",
    "train": r"(^|[^a-z])train|\.data$",
}
_OPTIONS = {"train": "--train", "test": "--test", "sample_submission": "--sample-submission"}


def tables_in(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$")))
    return sorted(path for path in files if path.suffix.lower() in SUFFIXES)


def role_of(path: Path) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path.name).lower()
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, words)), None)


def find_files(folder: Path, wanted: list[str]) -> dict[str, str]:
    """The path for each wanted role that has a file."""
    tables = tables_in(folder)
    found = {}
    for role in wanted:
        fitting = _likeliest([path for path in tables if role_of(path) == role], role)
        if len(fitting) > 1:
            raise InputError(
                f"{folder} has several files that could be meant: {listed(path.name for path in fitting)}. "
                f"Name one with {_OPTIONS[role]}."
            )
        if fitting:
            found[role] = fitting[0].as_posix()
    if "train" not in found:
        if len(tables) != 1:
            raise InputError(
                f"{folder} has no table with `train` in its name. Give --train the file itself."
                + (f" It has {listed(path.name for path in tables)}." if tables else "")
            )
        return {"train": tables[0].as_posix()}
    return found


def _likeliest(paths: list[Path], role: str) -> list[Path]:
    """train.csv goes before train_extra.csv, a sample before a submission, and a table before its zip."""
    usual = [path for path in paths if re.sub("[^a-z]", "", _stem(path)) == role.replace("_", "")]
    paths = usual or [path for path in paths if "sampl" in _stem(path)] or paths
    if len({_stem(path) for path in paths}) == 1:
        return [min(paths, key=lambda path: SUFFIXES.index(path.suffix.lower()))]
    return paths


def _stem(path: Path) -> str:
    return path.name.lower().partition(".")[0]
