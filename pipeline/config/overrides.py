"""`--set model.l2=0.5`, `--set features+=Fare` and `--set features-=Age`."""

import re
from typing import Any

from pipeline.config.check import check, key_among
from pipeline.config.document import read_document
from pipeline.config.write import flow
from pipeline.data.names import plain_name
from pipeline.errors import ConfigPath, InputError, Origin, quoted, suggest
from pipeline.features.steps import Step
from pipeline.features.terms import Term
from pipeline.options import as_written


def override(data: dict[str, Any], setting: str, origins: dict[ConfigPath, Origin]) -> None:
    """Change `data` in place, and note in `origins` which entries the setting is now the source of."""
    origin = f"--set {setting}"
    found = re.fullmatch(r"\s*([^=]+?)\s*([+-]?)=(.*)", setting, re.DOTALL)
    if not found:
        raise InputError(f"{origin}: write KEY=VALUE, as in model.l2=0.5, features+=Fare or features-=Age.")
    value = read_document(found[3], origin).data
    holder, key, path = _find(data, found[1].split("."), origin)
    if not found[2]:
        holder[key] = value
        for stale in [known for known in origins if known[: len(path)] == path]:
            del origins[stale]
        origins[path] = Origin(origin, is_override=True)
        return
    old = holder[key] if isinstance(holder, list) else holder.get(key)
    entries = holder[key] = list(old) if isinstance(old, list) else [] if old is None else [old]
    for item in value if isinstance(value, list) else [value]:
        if found[2] == "+":
            origins[*path, len(entries)] = Origin(origin, is_override=True)
            entries.append(item)
        else:
            _remove(entries, item, path, origins, origin)


def _find(data: Any, keys: list[str], origin: str) -> tuple[Any, Any, ConfigPath]:
    """The dict or list that holds the last key."""
    path: ConfigPath = ()
    for depth, written in enumerate(keys, 1):
        key: str | int
        if isinstance(data, dict):
            key = written if written in data else key_among(written, data) or written
        elif isinstance(data, list) and re.fullmatch("[0-9]{1,6}", written) and int(written) < len(data):
            key = int(written)
        else:
            raise InputError(
                f"{origin}: {'.'.join(map(str, path))} has no entry {quoted(written)}. "
                "A list's entries count from 0."
            )
        path = (*path, key)
        if depth < len(keys):
            if isinstance(data, dict) and data.get(key) is None:
                data[key] = {}
            data = data[key]
    return data, key, path


def _remove(
    entries: list[Any], item: Any, path: ConfigPath, origins: dict[ConfigPath, Origin], origin: str
) -> None:
    family = {"features": Term, "prepare": Step}.get(plain_name(str(path[-1])))

    def parts(entry: Any) -> list[Any]:
        """One for each column that the entry names, in its shortest form."""
        try:
            return [as_written(part) for part in check(entry, family).each()] if family else [entry]
        except InputError:
            return [entry]

    for unwanted in parts(item):
        for place, entry in enumerate(entries):
            own = parts(entry)
            kept = [part for part in own if plain_name(flow(part)) != plain_name(flow(unwanted))]
            if len(kept) < len(own):
                entries[place : place + 1] = kept
                _shift(origins, path, place, len(kept) - 1)
                break
        else:
            choices = [flow(part) for entry in entries for part in parts(entry)]
            raise InputError(
                f"{origin}: {flow(unwanted)} is not in {path[-1]}. {suggest(flow(unwanted), choices)}"
            )


def _shift(origins: dict[ConfigPath, Origin], path: ConfigPath, place: int, by: int) -> None:
    """Entries after a removed one keep their lines."""
    at = len(path)
    moved = {
        known: origins.pop(known)
        for known in list(origins)
        if known[:at] == path and len(known) > at and isinstance(index := known[at], int) and index >= place
    }
    origins.update(
        {
            (*path, int(known[at]) + by, *known[at + 1 :]): origin
            for known, origin in moved.items()
            if known[at] != place
        }
    )
