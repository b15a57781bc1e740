"""Write a commented config for any table."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec.structs import replace

from pipeline.config.check import check
from pipeline.config.settings import Config, ValidationSettings
from pipeline.config.write import write_config
from pipeline.data.columns import kind_of, matches
from pipeline.data.dataset import labelled
from pipeline.data.ids import read_ids
from pipeline.data.layout import Expected
from pipeline.data.locate import locate
from pipeline.data.names import match_name
from pipeline.data.read import read_sheet
from pipeline.data.settings import DataSettings
from pipeline.data.sheet import Sheet, is_text
from pipeline.data.types import read_column, read_text
from pipeline.errors import ConfigPath, InputError, listed
from pipeline.features.expressions import reference
from pipeline.features.expressions.functions import number
from pipeline.options import as_written
from pipeline.starter.survey import Profile, is_id_name, profile

LEFT_OUT = {
    "constant": "it has the same value in every row.",
    "copy": "it is a copy of the target, and would leak the answer.",
    "id": "it is an id, different in every row.",
    "code": "most rows have a value of their own. `search` tries its parts.",
}


def tailor(data: DataSettings, metric: str | None, out: Path) -> tuple[str, dict[str, Any]]:
    """The config's text, and a summary of it."""
    sheets = {"train": _open(data, "train", [data.target])}
    sheets |= {
        role: _open(data, role, list(sheets["train"].header)) for role in data.paths if role != "train"
    }
    target = sheets["train"].name_of(data.target)
    train, known, outcomes, _ = labelled(sheets["train"], data)
    classes = known.classes
    test, sample = sheets.get("test"), sheets.get("sample_submission")
    data = replace(
        data,
        target=target,
        id=(test or train).name_of(data.id) if data.id else _find_id(train, test, sample, target),
    )
    draft = _Draft(set(train.header))
    for name in train.header:
        if name == target:
            continue
        try:
            if data.id and match_name(data.id, [name]):
                raise InputError("it is the id.")
            if test and not match_name(name, test.header):
                raise InputError("the test file does not have it.")
            if "`" in name and is_text(train.cells[name]):
                raise InputError("no expression can name a column with a backtick.")
            if _is_money(train.cells[name]):
                draft.feature(
                    draft.derived(name, "number", f"number({reference(name)})"),
                    "a number, less its sign of money or percent",
                )
                data = replace(data, types={**data.types, name: "text"})
                continue
            column = read_column(train, name, None, data.decimal)
            if test:
                read_column(test, test.name_of(name), kind_of(column), data.decimal)
            draft.add(name, column, profile(name, column, outcomes))
        except InputError as reason:
            draft.left_out[name] = str(reason)
    if not draft.features:
        raise InputError(
            f"{train.name} has no column that could be a feature. "
            f"{listed(f'{name}: {why}' for name, why in draft.left_out.items())}"
        )

    metric = metric or ("log_loss" if sample and len(sample.header) > 2 else "accuracy")
    validation = {"metric": check({"metric": metric}, ValidationSettings).metric}
    steps = {"prepare": draft.steps} if draft.steps else {}
    written = {
        "data": as_written(data),
        **steps,
        "features": draft.features,
        "model": {"l2": 1},
        "validation": validation,
    }
    check(written, Config)
    comments = draft.comments | {
        ("data", "target"): f"two classes; {classes[1]} is positive"
        if len(classes) == 2
        else f"{len(classes)} classes: {listed(classes)}",
        ("features",): "\n".join(f"Left out {name}: {why}" for name, why in draft.left_out.items()),
        ("model", "l2"): "the penalty on large weights; `auto` picks it",
        ("validation", "metric"): "as the competition's: accuracy, auc, log_loss or f1",
    }
    heading = (
        f"Run it:           python -m pipeline run {out.as_posix()}\nLook for better:  python -m "
        f"pipeline search {out.as_posix()} --out NEW.yaml"
    )
    summary = {
        "config": out.as_posix(),
        "rows": train.rows,
        "classes": classes,
        "id": data.id,
        "features": draft.features,
        "left_out": draft.left_out,
    }
    return write_config(written, heading, comments), summary


def _open(data: DataSettings, role: str, names: list[str]) -> Sheet:
    names = [*names, *filter(None, [data.id])]
    return read_sheet(
        locate(data, role),
        Expected(names, None if role == "sample_submission" else data.columns, data.target),
    )[0]


def _find_id(train: Sheet, test: Sheet | None, sample: Sheet | None, target: str) -> str | None:
    """The sample's first column, a column named like an id, or a first column of codes: if all differ."""
    sheet = test or train
    named = [match_name(next(iter(sample.header)), sheet.header)] if sample else []
    first = next(iter(sheet.header))
    is_code = is_text(sheet.cells[first]) and matches(sheet.cells[first], r"^\S*\pL\S*\d\S*$").all()
    for name in filter(None, [*named, *filter(is_id_name, sheet.header), first if is_code else None]):
        try:
            for each in (train, sheet):
                if heading := match_name(name, each.header):
                    read_ids(each, heading)
        except InputError:
            continue
        if name != target:
            return name
    return None


def _is_money(cells: pd.Series) -> bool:
    if not is_text(cells) or not matches(cells[:1000], r"\p{Sc}|%").any():
        return False
    text = read_text(cells)
    return bool((number(text).isna() == text.isna()).all())


class _Draft:
    def __init__(self, taken: set[str]) -> None:
        self.taken = taken
        self.steps: list[Any] = []
        self.features: list[Any] = []
        self.comments: dict[ConfigPath, str] = {}
        self.left_out: dict[str, str] = {}

    def derived(self, name: str, suffix: str, expression: str) -> str:
        new = f"{name}_{suffix}"
        while match_name(new, self.taken):
            new += "2"
        self.steps.append({"derive": {new: expression}})
        return new

    def add(self, name: str, column: pd.Series, found: Profile) -> None:
        derived = partial(self.derived, name)
        gaps = int(column.isna().sum())
        match found.nature:
            case "number":
                kind = "true or false" if kind_of(column) == "flag" else "a number"
                self.feature(name, kind + (f"; its {gaps:,} missing cells get the median" if gaps else ""))
            case "category" if kind_of(column) == "text":
                self.feature(name, f"a category of {found.levels:,} levels")
            case "category":
                self.feature(
                    {"onehot": name}, f"whole numbers that act as a category of {found.levels:,} levels"
                )
            case "presence":
                self.feature({"missing": name}, "it has one value, or none")
            case "free text":
                self.feature(
                    derived("length", f"length({reference(name)})"), "free text; `search` tries its words"
                )
            case "date":
                form = f", '{found.date_format}'" if found.date_format else ""
                day = derived("day", f"date({reference(name)}{form})")
                self.feature(day, "a date, as days since 1970")
                for part in ("month", "weekday"):
                    self.feature({"onehot": derived(part, f"{part}({reference(day)})")}, f"its {part}")
            case _:
                self.left_out[name] = LEFT_OUT[found.nature]

    def feature(self, term: Any, comment: str) -> None:
        self.comments["features", len(self.features)] = comment
        self.features.append(term)
