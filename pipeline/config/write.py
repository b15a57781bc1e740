"""A config as YAML text, with one line for each step and feature."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pipeline.errors import ConfigPath

_PLAIN = re.compile(r"[A-Za-z_][\w./()*+=<>-]*( [\w./()*+=<>-]+)*", re.ASCII)
_RESERVED = {"true", "false", "null", "yes", "no", "on", "off"}


def flow(value: Any) -> str:
    """On one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN.fullmatch(value) and value.lower() not in _RESERVED:
        return str(value)
    if value.isprintable() and "'" not in value:
        return f"'{value}'"
    return (
        '"'
        + "".join(
            letter if letter.isprintable() and letter not in '"\\' else _escaped(letter) for letter in value
        )
        + '"'
    )


def _escaped(letter: str) -> str:
    return json.dumps(letter)[1:-1] if letter in '"\\\n\t' else f"\\U{ord(letter):08x}"


def entry(value: Any) -> str:
    """A list's entry: a step or a term needs no outer braces."""
    return flow(value)[1:-1] if isinstance(value, dict) and len(value) == 1 else flow(value)


def write_config(
    data: Mapping[str, Any], heading: str = "", comments: Mapping[ConfigPath, str] | None = None
) -> str:
    """A comment on an entry follows it on its line; one on a section stands above it."""
    notes = comments or {}

    def remark(text: str) -> list[str]:
        return [f"# {_one_line(line)}".rstrip() for line in text.split("\n")] if text else []

    def line(text: str, *path: str | int) -> str:
        return f"{text:<38}  # {_one_line(notes[path])}" if path in notes else text

    parts = [remark(heading)]
    for name, section in data.items():
        if isinstance(section, dict):
            body = [
                f"{name}:",
                *(line(f"  {key}: {flow(value)}", name, key) for key, value in section.items()),
            ]
        elif isinstance(section, list):
            body = [
                f"{name}:",
                *(line(f"  - {entry(item)}", name, place) for place, item in enumerate(section)),
            ]
        else:
            body = [f"{name}: {flow(section)}"]
        parts.append(remark(notes.get((name,), "")) + body)
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def _one_line(text: str) -> str:
    """A column's name must not be able to end the comment that quotes it."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
