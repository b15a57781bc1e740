"""The base of everything that a config can set. Checks, schema and reference derive from these classes."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, Self

import msgspec
from msgspec import Meta


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Choice(Options, frozen=True):
    """One of a family, such as the steps, that a config writes as `key: options`."""

    key: ClassVar[str]
    short: ClassVar[str | None] = None  # the option that a bare value sets, as in `onehot: Pclass`

    @classmethod
    def kinds(cls) -> dict[str, type[Self]]:
        found = {cls.key: cls} if "key" in vars(cls) else {}
        for kind in cls.__subclasses__():
            found |= kind.kinds()
        return found

    def each(self) -> Sequence[Self]:
        """An entry that names several columns is short for one entry per column."""
        return [self]


class State(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What was learned from the training rows: plain data, which `model.json` can hold."""


def doc(text: str) -> Meta:
    return Meta(description=text)


Seed = Annotated[int, Meta(ge=0, le=2**32)]
Name = Annotated[str, Meta(min_length=1)]
Names = Annotated[list[Name], Meta(min_length=1)]
Value = bool | float | str

_fields = cache(msgspec.structs.fields)


def as_written(value: Any) -> Any:
    """Options as the plain data that a config would hold, in their shortest form."""
    if isinstance(value, list):
        return [as_written(item) for item in value]
    if isinstance(value, dict):
        return {key: as_written(item) for key, item in value.items()}
    if not isinstance(value, Options):
        return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value
    written = {}
    for field in _fields(type(value)):
        given = getattr(value, field.name)
        if given != (
            field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        ):
            written[field.encode_name] = as_written(given)
    if not isinstance(value, Choice):
        return written
    for key in ("columns", "by"):
        if isinstance(written.get(key), list) and len(written[key]) == 1:
            written[key] = written[key][0]
    if value.short and list(written) == [value.short]:
        return {value.key: written[value.short]} if value.key else written[value.short]
    return {
        value.key: {
            "column" if key == "columns" and isinstance(item, str) else key: item
            for key, item in written.items()
        }
    }
