"""The JSON Schema for editors and the reference page for people, both from the options' own classes."""

import inspect as source
from typing import Any

import msgspec
from msgspec import inspect

from pipeline.config.check import bare_type, describe, takes_pairs, type_info
from pipeline.config.settings import Config
from pipeline.config.write import flow
from pipeline.features.expressions.registry import FUNCTIONS, parameters
from pipeline.features.steps import Step
from pipeline.features.terms import Term
from pipeline.options import Choice, as_written

Json = dict[str, Any]
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def json_schema() -> Json:
    families = {family.__name__: _family(family) for family in (Step, Term)}
    return {"$schema": "http://json-schema.org/draft-07/schema#", **_options(Config), "definitions": families}


def _family(family: type[Choice]) -> Json:
    def forms(kind: type[Choice]) -> Json:
        short = [_schema(field.type) for field in type_info(kind).fields if field.name == kind.short]
        return {
            "description": source.getdoc(kind),
            "anyOf": short + [_options(kind)] * (not takes_pairs(kind)),
        }

    kinds = family.kinds()
    keyed = {key: forms(kind) for key, kind in kinds.items() if key}
    entry = {
        "type": "object",
        "properties": keyed,
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    }
    return {"anyOf": [{"type": ["string", "number"]}, entry]} if "" in kinds else entry


def _options(kind: type) -> Json:
    fields = type_info(kind).fields
    properties = {field.encode_name: _schema(field.type) for field in fields}
    for field in fields:
        if isinstance(field.default, bool | int | float | str):
            properties[field.encode_name]["default"] = field.default
    if issubclass(kind, Choice) and "columns" in properties:
        properties["column"] = properties["columns"]
    required = [field.encode_name for field in fields if field.required and field.name != "columns"]
    return {
        "description": source.getdoc(kind),
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _schema(info: Any) -> Json:
    match info:
        case inspect.Metadata():
            return _schema(info.type) | (info.extra_json_schema or {})
        case inspect.StructType():
            return (
                {"$ref": f"#/definitions/{info.cls.__name__}"}
                if issubclass(info.cls, Choice)
                else _options(info.cls)
            )
        case inspect.UnionType():
            return {"anyOf": [_schema(kind) for kind in info.types]}
        case inspect.ListType():
            return {"anyOf": [{"type": "array", "items": _schema(info.item_type)}, _schema(info.item_type)]}
        case inspect.DictType():
            return {"type": "object", "additionalProperties": _schema(info.value_type)}
        case inspect.LiteralType():
            return {"enum": list(info.values)}
        case inspect.IntType() | inspect.FloatType():
            bounds = {
                name: bound for key, name in _BOUNDS.items() if (bound := getattr(info, key)) is not None
            }
            return {"type": "integer" if isinstance(info, inspect.IntType) else "number", **bounds}
        case inspect.StrType():
            return (
                {"type": "string", "pattern": info.pattern}
                if info.pattern
                else {"type": ["string", "number", "boolean"]}
            )
    return {"type": "boolean" if isinstance(info, inspect.BoolType) else "null"}


def markdown() -> str:
    lines = [
        "# Config reference",
        "",
        "Written by `make reference` from the classes that hold the options.",
        "",
    ]
    lines += _table(Config)
    for field in type_info(Config).fields:
        if isinstance(field.type, inspect.StructType):
            lines += _section(f"## `{field.name}`", field.type.cls)
    for family, key in ((Step, "prepare"), (Term, "features")):
        lines += [f"## {family.__name__}s, under `{key}`", ""]
        for name, kind in family.kinds().items():
            lines += _section(f"### `{name}`" if name else "### A name alone", kind)
    lines += [
        "## Functions in expressions",
        "",
        "[Features](features.md#expressions) gives the operators and the rule for missing values.",
        "",
    ]
    lines += ["| Function | Result |", "|---|---|"]
    lines += [
        f"| `{parameters(name).usage}` | {' '.join(str(function.__doc__).split())} |"
        for name, function in FUNCTIONS.items()
    ]
    return "\n".join(lines)


def _section(heading: str, kind: type) -> list[str]:
    only_short = issubclass(kind, Choice) and list(kind.__struct_fields__) == [kind.short]
    return [heading, "", source.getdoc(kind) or "", "", *([] if only_short else _table(kind))]


def _table(kind: type) -> list[str]:
    rows = ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for field in type_info(kind).fields:
        info = bare_type(field.type)
        key = (
            "column`, `columns" if field.name == "columns" and issubclass(kind, Choice) else field.encode_name
        )
        kinds = [
            bare_type(part)
            for part in getattr(info, "types", [info])
            if not isinstance(part, inspect.NoneType)
        ]
        value = " or ".join("text" if isinstance(part, inspect.StrType) else describe(part) for part in kinds)
        default = (
            ""
            if field.default in (None, msgspec.NODEFAULT) or isinstance(info, inspect.StructType)
            else f"`{flow(as_written(field.default))}`"
        )
        meaning = (
            _schema(field.type).get("description", "")
            if not isinstance(info, inspect.StructType)
            else f"See [below](#{key})."
        )
        rows.append(f"| `{key}` | {value} | {'required' if field.required else default} | {meaning} |")
    return [*rows, ""]
