"""The columns that a search can build on: the table's own, and what can be cut or summed out of them."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.data.columns import kind_of, levels_of, matches, numbers
from pipeline.data.names import match_name, plain_name
from pipeline.evaluation.study import Study
from pipeline.features.expressions import reference
from pipeline.features.steps import Step
from pipeline.features.steps.derive import Derive
from pipeline.features.steps.group import Group
from pipeline.starter.survey import profile

SEPARATORS = ("/", "_", "-", ",", " ", "|", ":", ".")
WORDS = 20


class Ingredient(NamedTuple):
    name: str
    numeric: bool
    levels: int
    gaps: bool
    tamed: str | None = None  # the column of its logarithm, if it has a long tail
    crosses: bool = True


class Pantry:
    """Every derived column is made once, here. None of them reads a label."""

    def __init__(self, study: Study, skipped: Collection[str]) -> None:
        self.prepared, self.steps = study.prepared, dict[str, Step]()
        self.ingredients: list[Ingredient] = []
        self.taken = {
            plain_name(name)
            for name in (*study.table.columns, *study.dataset.train.header, study.config.data.target)
        }
        data, test = study.config.data, study.test
        barred = {study.prepared.name_of(name) for name in skipped} | {
            data.weight and match_name(data.weight, study.table.columns)
        }
        barred |= study.prepared.from_outcomes
        amounts, gappy = [], []
        for name in study.table.columns:
            column = study.table[name]
            if (
                name in barred
                or "`" in name
                or (
                    test is not None and not (name in test.columns and kind_of(test[name]) == kind_of(column))
                )
            ):
                continue
            found = profile(name, column, study.outcomes)
            is_id = found.nature == "id" or bool(data.id and match_name(data.id, [name]))
            if found.nature in ("copy", "constant") or (is_id and kind_of(column) != "text"):
                continue
            if found.nature == "date":
                self._dates(name, found.date_format)
                continue
            if kind_of(column) == "text":
                self._parts(name, column, is_id, found.nature == "free text")
            if not is_id:
                self._offer(name, numeric=found.nature == "number" and found.levels > 2)
                if found.nature == "category" and kind_of(column) == "number" and found.levels > 12:
                    self._offer(name, numeric=True, crosses=False)  # in case its order does mean something
                gappy += [name] * bool(column.isna().any())
            if (
                found.nature == "number"
                and found.levels > 10
                and np.nanmin(numbers(column)) == 0
                and (numbers(column) == 0).mean() > 0.2
            ):
                amounts.append(name)
        if 2 <= len(amounts) <= 50:
            self._derive("total", f"sum({', '.join(map(reference, amounts))})", numeric=True)
            self._derive(
                "nonzero", f"sum({', '.join(f'{reference(name)} > 0' for name in amounts)})", numeric=False
            )
        if 2 <= len(gappy) <= 50:
            self._derive(
                "gaps",
                f"sum({', '.join(f'is_missing({reference(name)})' for name in gappy)})",
                numeric=True,
                crosses=False,
            )

    def new_name(self, wanted: str) -> str:
        name, number = wanted, 1
        while plain_name(name) in self.taken:
            name = f"{wanted}{(number := number + 1)}"
        self.taken.add(plain_name(name))
        return name

    def _make(self, step: Step) -> str:
        self.prepared = self.prepared.then([step])
        self.steps[step.makes[0]] = step
        return step.makes[0]

    def _derive(self, name: str, expression: str, numeric: bool, crosses: bool = True) -> None:
        self._offer(self._make(Derive({self.new_name(name): expression})), numeric, crosses)

    def _offer(self, name: str, numeric: bool, crosses: bool = True) -> None:
        column = self.prepared.ready.table[name]
        levels, tamed = column.nunique(), None
        if levels + column.isna().any() < 2:
            return
        if numeric and levels > 10 and _long_tailed(column):
            function = "log" if np.nanmin(numbers(column)) > 0 else "log1p"
            tamed = self._make(Derive({self.new_name(f"log_{name}"): f"{function}({reference(name)})"}))
        self.ingredients.append(Ingredient(name, numeric, levels, bool(column.isna().any()), tamed, crosses))
        if not numeric and 30 < levels < 0.95 * len(column):
            self._offer_group_size(name)

    def _offer_group_size(self, key: str) -> None:
        size = self._make(Group(self.new_name(f"{key}_size"), [key], scope="all"))
        self._offer(size, numeric=True, crosses=False)

    def _dates(self, name: str, form: str) -> None:
        if not any(step.reads == [name] for step, _ in self.prepared.fitted):  # else the config has its parts
            self._derive(f"{name}_day", f"try_date({reference(name)}, '{form}')", numeric=True)
        for part in ("year", "month", "weekday", "hour"):
            self._derive(f"{name}_{part}", f"{part}(try_date({reference(name)}, '{form}'))", numeric=False)

    def _parts(self, name: str, column: pd.Series, is_id: bool, is_free_text: bool) -> None:
        texts, source = levels_of(column)[:: max(1, len(levels_of(column)) // 5000)], reference(name)
        if len(levels_of(column)) <= 30:
            return
        for separator in SEPARATORS:
            counts = np.array([text.count(separator) for text in texts])
            if (counts > 0).mean() > 0.8:
                regular = counts.max() <= 4 and (counts == counts.max()).mean() > 0.8
                for index in range(counts.max() + 1) if regular else (0, -1):
                    self._part(
                        f"{name}_{'last' if index < 0 else index + 1}",
                        f"split({source}, '{separator}', {index})",
                    )
                break
        if is_free_text:
            words = Counter(
                word
                for text in texts
                for word in dict.fromkeys(text.lower().split())
                if len(word) > 2 and word.rstrip(".").isalpha()
            )
            for word, count in words.most_common(WORDS if len(column) < 5000 else 5 * WORDS):
                if count >= 10:
                    self._derive(
                        f"{name}_has_{word.rstrip('.')}",
                        f"'{word}' in lower({source})",
                        numeric=False,
                        crosses=False,
                    )
        elif not is_id:
            self._derive(f"{name}_initial", f"slice({source}, 0, 1)", numeric=False, crosses=False)
        if not is_id:
            self._derive(f"{name}_letters", f"length({source})", numeric=True, crosses=False)

    def _part(self, name: str, expression: str) -> None:
        levels = levels_of(Derive({name: expression}).apply(None, self.prepared.ready.table)[name])
        numeric = len(levels) > 12 and bool(matches(levels, r"^\d{1,15}$").mean() > 0.95)
        self._derive(name, f"number({expression}, '.')" if numeric else expression, numeric)
        if numeric and len(levels) < 0.95 * len(self.prepared.ready.table):  # it may name a group as well
            self._offer_group_size(self.ingredients[-1].name)


def _long_tailed(column: pd.Series) -> bool:
    values = numbers(column.dropna())
    return bool(values.min() >= 0 and (((values - values.mean()) / values.std()) ** 3).mean() > 1)
