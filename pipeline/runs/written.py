"""`--out` for tables. It replaces a file only if we wrote that file, and nobody has changed it since."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pipeline.errors import InputError
from pipeline.files import refuse_to_overwrite, sha256, write_atomically
from pipeline.runs.record import RUNS

HASHES = RUNS / ".written"  # a file for each output, named for its path, that holds its hash


def claim_csv(output: Path, inputs: Iterable[str | Path | None], force: bool) -> None:
    refuse_to_overwrite(output, inputs)
    if output.suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(f"{output} would hold CSV. End its name in .csv.")
    if output.exists() and output.stat().st_size and not force and not _is_ours(output):
        raise InputError(
            f"{output} exists, and is not this command's earlier output. "
            "Choose another path, or add --force to replace it."
        )


def write_csv(output: Path, content: bytes) -> None:
    write_atomically(output, content)
    with suppress(OSError):  # the output is whole; all that is lost is the right to replace it
        HASHES.mkdir(parents=True, exist_ok=True)
        _note(output).write_text(hashlib.sha256(content).hexdigest())


def _is_ours(output: Path) -> bool:
    try:
        return _note(output).read_text() == sha256(output)
    except OSError:
        return False


def _note(output: Path) -> Path:
    return HASHES / hashlib.sha256(os.fsencode(output.resolve())).hexdigest()[:16]
