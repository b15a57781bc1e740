"""Files in and out. A file that we write appears whole or not at all."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.errors import InputError, PipelineError

FILE_IN_USE = (5, 32)  # Windows' errors for replacing an open file: access denied, and sharing violation


def read_bytes(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Give the path of a file.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror}. Paths start from the working folder."
        ) from None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a full disk or a read-only folder into a message."""
    try:
        yield
    except OSError as error:
        remedy = "Check the folder's space and permissions."
        if getattr(error, "winerror", None) in FILE_IN_USE and path.is_file():
            remedy = "It may be open in another program, such as Excel. Close it there, and try again."
        raise PipelineError(f"cannot write {path}: {error.strerror or error}. {remedy}") from None


def write_through(path: Path, content: bytes | memoryview) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def staged(path: Path, content: bytes | memoryview, drafts: Path | None = None) -> Iterator[None]:
    """Write a draft now, and put it in place if the block ends well. A kill leaves the draft behind, so it
    goes into `drafts`, if a file can be renamed from there, and else beside `path`."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        same_disk = drafts is not None and drafts.stat().st_dev == path.parent.stat().st_dev
    draft = (drafts if drafts and same_disk else path.parent) / f".{os.urandom(6).hex()}.part"
    try:
        with writing(path):
            write_through(draft, content)
        yield
        with writing(path):
            draft.replace(path)
    finally:
        if draft.exists():
            draft.unlink()


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    with staged(path, content):
        pass


def refuse_to_overwrite(output: Path, inputs: Iterable[str | Path | None]) -> None:
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not a file. Give the path of a file.")
    for path in map(Path, filter(None, inputs)):
        if output.resolve() == path.resolve() or (
            output.exists() and path.exists() and output.samefile(path)
        ):
            raise InputError(f"{output} is one of the inputs, and would be overwritten. Choose another path.")


def claim(output: Path, inputs: Iterable[str | Path | None], force: bool) -> None:
    """For a file that people edit by hand, such as a config."""
    refuse_to_overwrite(output, inputs)
    if output.exists() and not force:
        raise InputError(f"{output} exists already. Choose another path, or add --force to replace it.")


def is_inside(path: Path, folder: str | Path) -> bool:
    """After links are followed."""
    return path.resolve().is_relative_to(Path(folder).resolve())
