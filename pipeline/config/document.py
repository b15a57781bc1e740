"""YAML text to plain data, with the line of every entry."""

import re
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from pipeline import limits
from pipeline.errors import ConfigPath, InputError, quoted

_TAGS = {
    f"tag:yaml.org,2002:{name}"
    for name in ["null", "bool", "int", "float", "str", "timestamp", "map", "seq", "merge", "value"]
}
_CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e"


class Bare(str):
    """A scalar without quotes. Whether `1.10` is a number or a name depends on where it stands."""


class Document(NamedTuple):
    data: Any  # dicts, lists, str, Bare and None
    lines: dict[ConfigPath, int]


def read_document(text: str, name: str) -> Document:
    limits.refuse_above(
        limits.CONFIG_BYTES, len(text), f"{name}: the length of the config", "Is it the right file?"
    )
    text = re.sub(r"\r\n?", "\n", text).replace("\u00a0", " ")
    level = min(
        map(len, re.findall(r"^ +(?=[^\s#])", text, re.MULTILINE)), default=4
    )  # a tab is one of these
    text = re.sub(r"^[ \t]+", lambda indent: indent[0].expandtabs(min(level, 8)), text, flags=re.MULTILINE)
    text = re.sub(r"(?<=[:,-])\t+|\t+(?=#|$)", " ", text, flags=re.MULTILINE)
    try:
        root = YAML(typ="safe", pure=True).compose(text)
    except MarkedYAMLError as error:
        raise _syntax_error(error, text, name) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        raise InputError(
            f"{name}:{line}: this is not YAML text ({str(error).partition(chr(10))[0]}). Retype the line."
        ) from None
    except RecursionError:
        raise InputError(f"{name}: {_TOO_DEEP}") from None
    reader = _Reader(name)
    return Document(None if root is None else reader.read(root, ()), reader.lines)


_TOO_DEEP = f"the config nests deeper than the limit of {limits.CONFIG_DEPTH}. Flatten it."


def _syntax_error(error: Any, text: str, name: str) -> InputError:
    unclosed = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
    mark = error.context_mark if unclosed and error.context_mark else error.problem_mark
    lines = text.split("\n")
    number = min(mark.line if mark else 0, len(lines) - 1)
    remedy = (
        "Check the indentation, and the space after each colon. "
        "Text that holds : # [ { or starts with a quote goes in quotes."
    )
    if lines[number].lstrip().startswith("```"):
        remedy = "Remove the ``` lines around the config."
    elif any(quote in lines[number] for quote in _CURLY_QUOTES):
        remedy = "Retype its curly quotes as straight ones."
    elif unclosed and "simple key" not in error.context:
        remedy = (
            "Close the bracket or quote that opens here. "
            "Within brackets, text that holds , : [ or { goes in quotes."
        )
    return InputError(
        f"{name}:{number + 1}: cannot read {quoted(lines[number].strip())}: {error.problem}. {remedy}"
    )


class _Reader:
    def __init__(self, name: str) -> None:
        self.name, self.values = name, 0
        self.lines: dict[ConfigPath, int] = {}

    def fault(self, node: Any, problem: str) -> InputError:
        return InputError(f"{self.name}:{node.start_mark.line + 1}: {problem}")

    def read(self, node: Any, path: ConfigPath) -> Any:
        self.lines.setdefault(path, node.start_mark.line + 1)
        self.values += 1 + (len(node.value) // 20 if isinstance(node, ScalarNode) else 0)
        if self.values > limits.CONFIG_VALUES:
            raise self.fault(
                node,
                "with its aliases expanded, the config is above the limit of "
                f"{limits.CONFIG_VALUES:,} values. Use fewer aliases.",
            )
        if len(path) > limits.CONFIG_DEPTH:
            raise self.fault(node, _TOO_DEEP)
        if str(node.tag) not in _TAGS:
            raise self.fault(
                node,
                f"a config has no tags such as {quoted(node.tag)}. Remove it, or put the text in quotes.",
            )
        if isinstance(node, SequenceNode):
            return [self.read(item, (*path, place)) for place, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self.mapping(node, path)
        return None if str(node.tag).endswith("null") else self.scalar(node)

    def scalar(self, node: Any) -> str:
        if not isinstance(node, ScalarNode):
            raise self.fault(node, "a key must be plain text. Look for a doubled bracket.")
        if node.style:
            return str(node.value)
        if node.value[:1] and node.value[0] in _CURLY_QUOTES:
            raise self.fault(node, f"{node.value[:40]} has curly quotes. Retype them as straight ones.")
        return Bare(node.value)

    def mapping(self, node: Any, path: ConfigPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = str(self.scalar(key_node))
            if key in own:
                raise self.fault(
                    key_node,
                    f"{quoted(key)} is written twice, on line {self.lines[*path, key]} and here. Keep one.",
                )
            self.lines[*path, key] = key_node.start_mark.line + 1
            value = self.read(value_node, (*path, key))
            if key == "<<" and isinstance(value, dict):
                merged = value
            else:
                own[key] = value
        return merged | own
