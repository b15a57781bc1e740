"""Plain data to options, guided by their type annotations. Every fault is found, not just the first."""

import math
import re
from collections.abc import Collection, Mapping
from functools import cache
from numbers import Real
from os import PathLike
from typing import Any

from msgspec import inspect

from pipeline import limits
from pipeline.data.names import plain_name
from pipeline.errors import ConfigPath, Faults, InputError, listed, quoted, suggest
from pipeline.options import Choice

TRUTHS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}
_NUMBER = re.compile(r"[+-]?(\d[\d_]*\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_FAULTY: Any = object()


def check(data: Any, kind: Any) -> Any:
    checker = _Checker(kind)
    value = checker.convert(data, type_info(kind), ())
    if checker.faults:
        raise Faults(checker.faults)
    return value


@cache
def type_info(kind: Any) -> Any:
    return inspect.type_info(kind)


def bare_type(info: Any) -> Any:
    return bare_type(info.type) if isinstance(info, inspect.Metadata) else info


def takes_pairs(kind: type[Choice]) -> bool:
    return any(
        field.name == kind.short and isinstance(bare_type(field.type), inspect.DictType)
        for field in type_info(kind).fields
    )


def key_among(key: object, keys: Collection[str]) -> str | None:
    """Letter case and spacing do not matter in a key, and `column` and `columns` are one."""
    spellings = {plain_name(known): known for known in keys}
    plain = plain_name(str(key).replace("-", "")).rstrip(".")
    return spellings.get(plain) or spellings.get({"column": "columns", "columns": "column"}.get(plain, plain))


class _Checker:
    def __init__(self, root: Any) -> None:
        self.root = root
        self.faults: list[InputError] = []

    def fault(self, path: ConfigPath, problem: str) -> Any:
        self.faults.append(InputError(problem))
        self.faults[-1].path = path
        return _FAULTY

    def convert(self, raw: Any, info: Any, path: ConfigPath) -> Any:
        info = bare_type(info)
        if len(path) > limits.CONFIG_DEPTH:
            return self.fault(
                path, f"the config nests deeper than the limit of {limits.CONFIG_DEPTH}. Flatten it."
            )
        if isinstance(info, inspect.StructType):
            return (
                self.choice(raw, info.cls, path)
                if issubclass(info.cls, Choice)
                else self.options(raw, info.cls, path)
            )
        if isinstance(info, inspect.ListType | inspect.DictType):
            found = self.items(raw, info, path)
            if found is not _FAULTY and len(found) < (info.min_length or 0):
                return self.fault(path, "this is empty. Give it at least one entry.")
            if found is not _FAULTY and len(found) > (info.max_length or math.inf):
                return self.fault(path, f"this is above the limit of {info.max_length:,} entries. Use fewer.")
            return found
        kinds = [bare_type(kind) for kind in info.types] if isinstance(info, inspect.UnionType) else [info]
        for kind in kinds:
            if isinstance(kind, inspect.ListType) and raw is not None:
                return self.convert(raw, kind, path)
        if isinstance(raw, list) and len(raw) == 1:
            raw = raw[0]
        takes_text = any(isinstance(kind, inspect.StrType) for kind in kinds)
        for kind in sorted(kinds, key=lambda kind: isinstance(kind, inspect.StrType)):
            if (value := _scalar(raw, kind, takes_text)) is not _FAULTY:
                return value
        return self.fault(path, _mismatch(raw, kinds))

    def items(self, raw: Any, info: Any, path: ConfigPath) -> Any:
        if isinstance(info, inspect.ListType):
            entries = raw if isinstance(raw, list | tuple) else [] if raw is None else [raw]
            found = [self.convert(item, info.item_type, (*path, place)) for place, item in enumerate(entries)]
            return _FAULTY if any(item is _FAULTY for item in found) else found
        if not isinstance(raw or {}, Mapping):
            return self.fault(
                path,
                f"expected `name: value` pairs, but found {_shown(raw)}. Is a space missing after a colon?",
            )
        pairs = {}
        for key, item in (raw or {}).items():
            if item is None and isinstance(key, str) and re.search(r"\S:\S", key):
                return self.fault((*path, key), f"{quoted(key)} has no value. Put a space after its colon.")
            pairs[self.convert(key, info.key_type, path)] = self.convert(
                item, info.value_type, (*path, str(key))
            )
        return _FAULTY if any(item is _FAULTY for item in (*pairs, *pairs.values())) else pairs

    def choice(self, raw: Any, family: type[Choice], path: ConfigPath) -> Any:
        kinds = family.kinds()
        named = [key for key in kinds if key]
        what = family.__name__.lower()
        if not isinstance(raw, Mapping) and "" in kinds:
            return self.options({kinds[""].short: raw}, kinds[""], path)
        if not isinstance(raw, Mapping) or len(raw) != 1:
            return self.fault(
                path,
                f"a {what} is one `- kind: options` entry, but found {_shown(raw)}. Start each "
                f"with a dash, and indent its options below it. Kinds: {listed(named)}.",
            )
        ((written, body),) = raw.items()
        key = key_among(written, named)
        if key is None:
            home = [
                other for other in Choice.__subclasses__() if key_among(written, other.kinds()) and written
            ]
            remedy = (
                f"It is a {home[0].__name__.lower()}: move it to the other list."
                if home
                else suggest(str(written), named)
            )
            return self.fault((*path, str(written)), f"no {what} {quoted(written)}. {remedy}")
        kind = kinds[key]
        if kind.short:
            short = next(field for field in type_info(kind).fields if field.name == kind.short)
            if takes_pairs(kind) or not isinstance(body, Mapping):
                value = self.convert(body, short.type, (*path, key))
                return self.build(kind, {kind.short: value}, (*path, key))
        return self.options(body, kind, (*path, key))

    def options(self, raw: Any, kind: type, path: ConfigPath) -> Any:
        fields = {field.encode_name: field for field in type_info(kind).fields}
        if not isinstance({} if raw is None else raw, Mapping):
            return self.fault(
                path,
                f"expected `key: value` pairs, but found {_shown(raw)}. The keys here: {listed(fields, 20)}.",
            )
        given: dict[str, Any] = {}
        before = len(self.faults)
        for written, value in (raw or {}).items():
            key = key_among(written, fields)
            if key is None:
                self.fault(
                    (*path, str(written)),
                    f"no key {quoted(written)} here. {self.remedy(str(written), fields, kind)}",
                )
            elif fields[key].name in given:
                self.fault(
                    (*path, str(written)), f"{quoted(key)} is given twice, in two spellings. Keep one."
                )
            else:
                given[fields[key].name] = self.convert(value, fields[key].type, (*path, str(written)))
        absent = [key for key, field in fields.items() if field.required and field.name not in given]
        if absent and not any(fault.path[:-1] == path for fault in self.faults[before:]):
            self.fault(
                path,
                f"{listed(absent)} {'is' if len(absent) == 1 else 'are'} missing here. "
                f"Add {'it' if len(absent) == 1 else 'them'}.",
            )
        return _FAULTY if len(self.faults) > before else self.build(kind, given, path)

    def build(self, kind: type, given: dict[str, Any], path: ConfigPath) -> Any:
        if any(value is _FAULTY for value in given.values()):
            return _FAULTY
        try:
            return kind(**given)
        except InputError as error:
            for fault in error.faults if isinstance(error, Faults) else [error]:
                self.fault((*path, *fault.path), str(fault))
            return _FAULTY

    def remedy(self, key: str, fields: Collection[str], kind: type) -> str:
        """A known key in the wrong place is told its own."""
        if re.search(r"\S:\S", key):
            return "Put a space after the colon."
        sections = {
            field.name: bare_type(field.type) for field in getattr(type_info(self.root), "fields", ())
        }
        if kind is not self.root and key_among(key, sections):
            return "It belongs at the top level: remove its indentation."
        for name, section in sections.items():
            if not issubclass(kind, Choice) and key_among(
                key, [field.encode_name for field in getattr(section, "fields", ())]
            ):
                return f"It belongs under `{name}:`; move it there, indented."
        return suggest(key, fields)


def _scalar(raw: Any, kind: Any, takes_text: bool) -> Any:
    """Where text is allowed too, only an unmistakable number or truth value is read as one."""
    raw = raw.item() if hasattr(raw, "item") and not getattr(raw, "ndim", 0) else raw
    if raw is None or isinstance(kind, inspect.NoneType):
        return None if raw is None and isinstance(kind, inspect.NoneType) else _FAULTY
    if not isinstance(raw, str | Real | PathLike):
        return _FAULTY
    text = str(raw)
    if isinstance(kind, inspect.StrType):
        fits = (
            len(text) >= (kind.min_length or 0)
            and re.search(kind.pattern or "", text)
            and not re.search("[\0\ud800-\udfff]", text)
        )
        return text if fits else _FAULTY
    if isinstance(kind, inspect.LiteralType):
        return (
            text
            if text in kind.values
            else key_among(text, [value for value in map(str, kind.values) if len(value) > 1]) or _FAULTY
        )
    if takes_text and (
        type(raw) is str or re.match(r"0\d|.*_", text) or text.lower() in ("yes", "no", "on", "off")
    ):
        return _FAULTY
    if isinstance(kind, inspect.BoolType):
        return TRUTHS.get(text.strip().lower(), _FAULTY)
    if not _NUMBER.fullmatch(text.strip()) or not abs(number := float(text.replace("_", ""))) <= 1e100:
        return _FAULTY
    if isinstance(kind, inspect.IntType) and not number.is_integer():
        return _FAULTY
    low, high = (-math.inf if kind.ge is None else kind.ge), (math.inf if kind.le is None else kind.le)
    above, below = (-math.inf if kind.gt is None else kind.gt), (math.inf if kind.lt is None else kind.lt)
    if not (low <= number <= high and above < number < below):
        return _FAULTY
    return int(number) if isinstance(kind, inspect.IntType) else number


def describe(kind: Any) -> str:
    if isinstance(kind, inspect.LiteralType):
        return " or ".join(f"`{value}`" for value in kind.values)
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        bounds = {"from": kind.ge, "above": kind.gt, "up to": kind.le, "and below": kind.lt}
        words = [
            f"{word} {bound:,.0f}" for word, bound in bounds.items() if bound is not None and bound < 1e9
        ]
        return " ".join(["a whole number" if isinstance(kind, inspect.IntType) else "a number", *words])
    if isinstance(kind, inspect.StrType):
        return f"text that matches {kind.pattern}" if kind.pattern else "text"
    return (
        "true or false"
        if isinstance(kind, inspect.BoolType)
        else "a list"
        if isinstance(kind, inspect.ListType)
        else "pairs"
    )


def _mismatch(raw: Any, kinds: list[Any]) -> str:
    wanted = " or ".join(describe(kind) for kind in kinds if not isinstance(kind, inspect.NoneType))
    remedy = "Correct it."
    if isinstance(raw, str) and re.fullmatch(r"\d+,\d+", raw):
        remedy = "Write decimals with a point."
    elif isinstance(raw, Mapping | list):
        remedy = "Check the indentation; text that holds a colon or starts with a bracket goes in quotes."
    elif (
        isinstance(raw, str)
        and isinstance(kinds[0], inspect.LiteralType)
        and (near := suggest(raw, map(str, kinds[0].values))).startswith("Did")
    ):
        remedy = near
    return f"expected {wanted}, but found {_shown(raw)}. {remedy}"


def _shown(raw: Any) -> str:
    if isinstance(raw, Mapping):
        return f"the keys {listed(raw, 5)}" if raw else "nothing"
    return "nothing" if raw is None else "a list" if isinstance(raw, list) else quoted(raw)
