"""What differs between two configs."""

from functools import lru_cache
from typing import Any

import msgspec

from pipeline.config.check import check
from pipeline.config.settings import Config
from pipeline.config.write import entry, flow
from pipeline.errors import InputError
from pipeline.options import Options, as_written


def changes(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """From two configs as written: `+ Fare`, `- fill: {...}`, `model.l2: 1 -> 0.5`."""
    if before == after:
        return []
    try:
        old, new = (_checked(msgspec.json.encode(config)) for config in (before, after))
    except InputError:
        return ["(a stored config is damaged)"]
    found = []
    for name in ("features", "prepare"):
        was, now = (
            [entry(as_written(part)) for item in getattr(config, name) for part in item.each()]
            for config in (old, new)
        )
        found += [f"+ {line}" for line in now if line not in was] + [
            f"- {line}" for line in was if line not in now
        ]
        if was != now and sorted(was) == sorted(now):
            found.append(f"{name} reordered")
    for name in ("model", "data", "validation", "submission"):
        found += _section(name, getattr(old, name), getattr(new, name))
    return found + [
        f"{name} changed" for name in ("examples", "report") if getattr(old, name) != getattr(new, name)
    ]


@lru_cache(maxsize=128)
def _checked(stored: bytes) -> Config:
    """A run is set beside the same few configs several times."""
    config: Config = check(msgspec.json.decode(stored), Config)
    return config


def _section(name: str, old: Options, new: Options) -> list[str]:
    pairs = {
        key: (as_written(getattr(old, key)), as_written(getattr(new, key))) for key in old.__struct_fields__
    }
    return [f"{name}.{key}: {flow(was)} -> {flow(now)}" for key, (was, now) in pairs.items() if was != now]
