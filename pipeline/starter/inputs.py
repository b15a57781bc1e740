"""Open the tables that `init` is given, and find their target."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from pipeline.config.check import check
from pipeline.data.layout import Expected
from pipeline.data.locate import locate
from pipeline.data.names import match_name
from pipeline.data.read import read_sheet
from pipeline.data.settings import DataSettings
from pipeline.data.sheet import UNNAMED, Sheet
from pipeline.errors import InputError, listed
from pipeline.starter.folder import find_files, role_of, tables_in

ROLES = ("train", "test", "sample_submission")
UNKNOWN = "?"  # stands for the target until it is found


class Inputs(NamedTuple):
    data: DataSettings
    train: Sheet
    test: Sheet | None
    sample: Sheet | None


def open_inputs(given: Mapping[str, Any]) -> Inputs:
    keys = {key: value for key, value in given.items() if value is not None}
    if Path(keys["train"]).is_dir():
        wanted = [role for role in ROLES if role == "train" or role not in keys]
        keys |= find_files(Path(keys["train"]), wanted)
    data: DataSettings = check({"target": UNKNOWN} | keys, DataSettings)

    def sheet(role: str, names: list[str]) -> Sheet:
        columns = None if role == "sample_submission" else data.columns
        expected = Expected([*names, *filter(None, [data.id])], columns, data.target)
        return read_sheet(locate(data, role), expected)[0]

    train = sheet("train", [data.target] if "target" in keys else [])
    test, sample = (sheet(role, list(train.header)) if role in keys else None for role in ROLES[1:])
    target = data.target if "target" in keys else _find_target(train, test, sample)
    if not match_name(target, train.header):
        _refuse_labels_elsewhere(train, target)
    id_name = data.id and (test or train).name_of(data.id)
    return Inputs(replace(data, target=train.name_of(target), id=id_name), train, test, sample)


def _find_target(train: Sheet, test: Sheet | None, sample: Sheet | None) -> str:
    """The training file's column that the test file lacks, or leaves empty, and that the sample has."""
    if test is None and sample is None:
        _refuse_labels_elsewhere(train, None)
        raise InputError("with no test file and no sample, nothing shows the target. Name it with --target.")
    answers = list(sample.header)[1:] or list(sample.header) if sample else []
    lacking = [name for name in train.header if name != UNNAMED and (test is None or _lacks(test, name))]
    in_sample = [name for name in lacking if match_name(name, answers)]
    if len(in_sample) > 1:
        raise InputError(
            f"{sample and sample.name} asks for several targets ({listed(in_sample)}), and a config has one. "
            "Write a config for each, with --target and without the sample, and join their submissions."
        )
    prefixes = [name for name in lacking if answers and all(answer.startswith(name) for answer in answers)]
    absent = [name for name in lacking if test and not match_name(name, test.header)]
    filled = [name for name in train.header if match_name(name, answers) and test and _is_filler(test, name)]
    for candidates in (in_sample, filled, prefixes, absent, lacking):
        if len(candidates) == 1:
            return candidates[0]
    if not lacking:
        _refuse_labels_elsewhere(train, None)
        raise InputError(f"the test file has every column of {train.name}. Name the target with --target.")
    raise InputError(f"the target could be any of {listed(lacking)}. Name it with --target.")


def _lacks(test: Sheet, name: str) -> bool:
    heading = match_name(name, test.header)
    return not heading or set(map(str, test.cells[heading].dropna().head(100))) <= {"?", "NA"}


def _is_filler(test: Sheet, name: str) -> bool:
    """Whether one value, such as -1, stands in every row."""
    heading = match_name(name, test.header)
    return bool(heading and test.cells[heading].nunique() == 1)


def _refuse_labels_elsewhere(train: Sheet, target: str | None) -> None:
    """Some competitions keep the labels in a file beside the training file."""
    path = Path(train.name)
    for other in tables_in(path.parent) if path.is_file() else []:
        if role_of(other) != "labels" or other == path:
            continue
        try:
            labels = read_sheet(other, Expected([*train.header, *filter(None, [target])]))[0]
        except InputError:
            continue
        if match_name(target, labels.header) if target else labels.rows == train.rows:
            shared = [name for name in labels.header if name in train.header and name != UNNAMED]
            first, second = (f"pd.read_csv({each.as_posix()!r})" for each in (path, other))
            joined = f"{first}.merge({second}, on={shared[0]!r})" if shared else f"{first}.join({second})"
            raise InputError(
                f"the labels are in another file, {other}, and not in {train.name}. Join the two into one "
                f"training file, as with pandas: {joined}.to_csv('joined.csv', index=False)"
            )
