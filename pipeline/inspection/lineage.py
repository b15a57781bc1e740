"""Where each column comes from: the raw columns behind it, and the steps that made it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pipeline.config.write import entry
from pipeline.data.names import match_name
from pipeline.features.steps import Step
from pipeline.features.steps.derive import Derive
from pipeline.features.steps.encode import Encode
from pipeline.features.steps.fill import Fill
from pipeline.features.steps.step import ColumnStep
from pipeline.options import as_written


@dataclass(frozen=True)
class Origin:
    sources: frozenset[str]  # the raw columns behind it
    measured: frozenset[str]  # those of them that are more than the key of a group
    ancestors: frozenset[str] = frozenset()  # the columns, raw or made, whose values it follows
    steps: tuple[Step, ...] = ()  # those that wrote to this very name
    labels: dict[Any, str] = field(default_factory=dict)  # after `encode`: what each value stands for

    @property
    def definition(self) -> str:
        return "; ".join(map(written, self.steps))


def written(step: Step) -> str:
    """As in a config; but of `derive`, just its one expression."""
    return next(iter(step.expressions.values())) if isinstance(step, Derive) else entry(as_written(step))


class Lineage:
    """The origin of each column as the steps leave it. It takes names as a config may spell them."""

    def __init__(self, raw: Iterable[str], steps: Sequence[Step], classes: Sequence[str] = ()) -> None:
        self.raw = list(raw)
        self.origins = {name: Origin(frozenset([name]), frozenset([name])) for name in self.raw}
        self.step_sources: list[frozenset[str]] = []  # the raw columns behind what each step reads
        for step in steps:
            self.step_sources.append(frozenset().union(*(self[read].sources for read in step.reads)))
            made = (
                [self.name_of(step.column)] if isinstance(step, ColumnStep) and not step.name else step.makes
            )
            if step.reads_labels and len(classes) > 2:  # its first column is then one for each class
                made = [*(f"{made[0]}_{label}" for label in classes), *made[1:]]
            self.origins |= {name: self._after(step, name) for name in made}

    def name_of(self, name: str) -> str:
        return match_name(name, self.origins) or name

    def __getitem__(self, name: str) -> Origin:
        return self.origins.get(self.name_of(name), Origin(frozenset(), frozenset()))

    def depends(self, name: str, on: str) -> bool:
        return self.name_of(on) in {self.name_of(name), *self[name].ancestors}

    def _after(self, step: Step, name: str) -> Origin:
        inputs = {self.name_of(read): self[read] for read in step.reads}
        keys = {self.name_of(key) for key in getattr(step, "by", ())}
        # A filled column follows its groups only where it was missing, and is_missing(x) ignores x's size.
        followed = (
            set(inputs) - keys if isinstance(step, Fill) else set() if _tests_missing(step) else set(inputs)
        )
        earlier = inputs[name].steps if name in inputs else ()
        return Origin(
            frozenset().union(*(origin.sources for origin in inputs.values())),
            frozenset().union(*(origin.measured for read, origin in inputs.items() if read not in keys)),
            frozenset(followed).union(*(inputs[read].ancestors for read in followed)),
            (*earlier, step),
            self[step.column].labels if isinstance(step, Fill) else _labels(step),
        )


def _tests_missing(step: Step) -> bool:
    return isinstance(step, Derive) and all(
        re.fullmatch(r"is_missing\([^()]*\)", expression) for expression in step.expressions.values()
    )


def _labels(step: Step) -> dict[Any, str]:
    if not isinstance(step, Encode):
        return {}
    pairs = [*step.values.items(), ("any other", step.default)]
    return {
        value: " or ".join(old for old, new in pairs if new == value)
        for _, value in pairs
        if value is not None
    }
