"""Files that an earlier release stored, as today's format has them. The files themselves stay as they are."""

from typing import Any

Json = dict[str, Any]


def from_format_1(stored: Json) -> Json:
    if "schema" in stored:
        return _model(stored)
    if "spreads" in stored:
        return {"format": 1, "deviations": stored["spreads"], **_without(stored, "spreads")}
    if (
        stored.get("config", {}).get("validation", {}).get("metric") == "f1"
    ):  # its threshold was never learned
        submission = {"threshold": 0.5, **stored["config"].get("submission", {})}
        return {**stored, "config": {**stored["config"], "submission": submission}}
    return stored


def _model(stored: Json) -> Json:
    schema = stored["schema"]
    target = {"name": schema["target"], "classes": schema["classes"]}
    features = [_feature(entry) for entry in stored["features"]]
    return {
        "format": stored["format"],
        "schema": {**_without(schema, "classes"), "target": target, "types": _types(schema["types"])},
        "steps": [
            {"step": _step(entry["step"]), "state": _state(entry["step"], entry["state"])}
            for entry in stored["steps"]
        ],
        "predictor": {"kind": "linear", "features": features, "bias": stored["bias"]},
        "rule": {"threshold": stored["threshold"]},
    }


def _types(types: Json) -> Json:
    """1.234 had a decimal point unless the file or the config showed otherwise."""
    return {name: {**known, "decimal": "."} for name, known in types.items()}


def _step(step: Json) -> Json:
    from pipeline.features.expressions.format1 import as_in_format_1  # `runs` needs no pandas

    ((kind, options),) = step.items()
    expressions = options if kind == "derive" else {"where"}.intersection(options)
    return {kind: options | {key: as_in_format_1(options[key]) for key in expressions}}


def _state(step: Json, state: Any) -> Any:
    """Groups were lists of key columns. They are tables now, with each key under its name."""
    ((kind, options),) = step.items()
    if kind == "fill":
        *groups, overall = state
        tables = [_table(options, group["keys"], {"value": group["values"]}) for group in groups]
        return {"by_group": tables, "overall": _cells(overall["values"])[0]}
    if kind == "group":
        return {"groups": _table(options, state["keys"], {"value": state["values"]}), "details": None}
    if kind == "target_rate":
        groups = _table(options, state["keys"], {"": state["sizes"], **state["hits"]})
        return {"groups": groups, "priors": dict(zip(state["hits"], state["priors"], strict=True))}
    return state


def _table(options: Json, keys: list[Json], values: dict[str, Json]) -> Json:
    """Keys with a missing value were stored, though they name no group."""
    complete = [None not in key for key in zip(*map(_cells, keys), strict=True)]

    def kept(columns: dict[str, Json]) -> Json:
        return {
            name: {kind: [cell for cell, keep in zip(cells, complete, strict=True) if keep]}
            for name, column in columns.items()
            for kind, cells in column.items()
        }

    return {"keys": kept(dict(zip(_listed(options["by"]), keys, strict=False))), "values": kept(values)}


def _feature(entry: Json) -> Json:
    """What a factor learned was one list: its columns' medians, then any knots."""
    learned, states = entry["learned"], []
    for columns, values in zip(_factor_columns(entry["term"]), learned["factors"], strict=True):
        state: Json = {"medians": dict(zip(columns, values, strict=False))}
        if knots := values[len(columns) :]:
            state["knots"] = knots
        states.append(state if values else None)
    return {
        **_without(entry, "learned"),
        "states": states,
        "keys": learned["keys"],
        "counts": learned["counts"],
    }


def _factor_columns(term: Any) -> list[list[str]]:
    if not isinstance(term, dict):
        return [[name] for name in _listed(term)]
    ((kind, body),) = term.items()
    if isinstance(body, dict):
        body = body.get("terms") or body.get("columns") or body["column"]
    if kind == "cross":
        return [columns for part in body for columns in _factor_columns(part)]
    return [_listed(body)] if kind == "poly" else _factor_columns(body)


def _cells(column: Json) -> list[Any]:
    (cells,) = column.values()
    return list(cells)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _without(pairs: Json, key: str) -> Json:
    return {name: value for name, value in pairs.items() if name != key}
