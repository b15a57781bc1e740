"""A config together with where it came from."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline import limits
from pipeline.config.check import check, key_among
from pipeline.config.document import read_document
from pipeline.config.overrides import override
from pipeline.config.settings import Config
from pipeline.config.write import write_config
from pipeline.data.encoding import decode
from pipeline.data.locate import DownloadFailed
from pipeline.errors import ConfigPath, Faults, InputError, Origin
from pipeline.files import read_bytes
from pipeline.options import as_written

MOST_FAULTS = 20


@dataclass(frozen=True)
class Source:
    config: Config
    path: str | None = None  # from the working folder; None for a dict
    original: str | None = None  # the file's text
    settings: Sequence[str] = ()  # what --set changed
    origins: dict[ConfigPath, Origin] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return Path(self.path).stem if self.path else "submission"

    @property
    def text(self) -> str:
        """What was run."""
        return self.original if self.original and not self.settings else write_config(as_written(self.config))

    def origin(self, *path: str | int) -> Origin | None:
        """Of just this entry, if it was written at all."""
        return self.origins.get(_as_spelled(path, self.origins))

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        try:
            yield
        except Faults as error:
            raise _all_placed(error, self.origins) from None
        except InputError as error:
            message = _placed(error, self.origins) if error.path else str(error)
            raise InputError(
                message.replace("download CONFIG", f"download {self.path or 'CONFIG'}")
            ) from None
        except DownloadFailed as error:
            twin = Path(self.path or "config").with_name(f"{self.name}-simulated.yaml")
            raise DownloadFailed(
                f"{error} Or run {twin}, which needs no network." if twin.exists() else str(error)
            ) from None


def read_config(given: str | os.PathLike[str] | Mapping[str, Any], settings: Sequence[str] = ()) -> Source:
    path = text = None
    origins: dict[ConfigPath, Origin] = {}
    if isinstance(given, Mapping):
        data: Any = copy.deepcopy(dict(given))
    else:
        file = Path(given)
        path = config_path(file)
        if file.is_file():
            limits.refuse_above(
                4 * limits.CONFIG_BYTES,
                file.stat().st_size,
                f"{path}: the config's size in bytes",
                "Is it the right file?",
            )
        text = decode(read_bytes(file), path)
        data, lines = read_document(text, path)
        origins = {entry: Origin(f"{path}:{line}") for entry, line in lines.items()}
        if not isinstance(data, dict):
            raise InputError(
                f"{path}:1: a config is `key: value` lines, with data and features at least. "
                "Start one with: pipeline init titanic"
            )
    for setting in settings:
        override(data, setting, origins)
    try:
        return Source(check(data, Config), path, text, settings, origins)
    except Faults as error:
        raise _all_placed(error, origins) from None


def config_path(file: Path) -> str:
    """One spelling for each file, so that its runs are found again."""
    whole, here = file.resolve(), Path.cwd().resolve()
    return (whole.relative_to(here) if whole.is_relative_to(here) else whole).as_posix()


def _as_spelled(path: ConfigPath, origins: Mapping[ConfigPath, Origin]) -> ConfigPath:
    spelled: ConfigPath = ()
    for key in path:
        if isinstance(key, str) and (*spelled, key) not in origins:
            depth = len(spelled)
            key = (
                key_among(
                    key,
                    [
                        str(known[depth])
                        for known in origins
                        if len(known) > depth and known[:depth] == spelled
                    ],
                )
                or key
            )
        spelled = (*spelled, key)
    return spelled


def _all_placed(error: Faults, origins: Mapping[ConfigPath, Origin]) -> InputError:
    return InputError("\n".join(_placed(fault, origins) for fault in error.faults[:MOST_FAULTS]))


def _placed(error: InputError, origins: Mapping[ConfigPath, Origin]) -> str:
    """As in `titanic.yaml:14: fill: no column "Agee". Did you mean "Age"?`"""
    path = _as_spelled(error.path, origins)
    within = (origin for known, origin in origins.items() if known[: len(path)] == path)
    around = (origins[path[:depth]] for depth in range(len(path), -1, -1) if path[:depth] in origins)
    origin = origins.get(path) or next(within, None) or next(around, Origin("config"))
    after_last_index = max((at + 1 for at, key in enumerate(path) if isinstance(key, int)), default=0)
    keys = path[after_last_index:] or [key for key in path if isinstance(key, str)]
    return ": ".join(filter(None, [origin.place, ".".join(map(str, keys)), str(error)]))
