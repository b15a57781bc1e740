"""Get a competition's files into a config's paths."""

import filecmp
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pipeline import limits
from pipeline.competition.client import Kaggle, page
from pipeline.data.locate import check_download_path
from pipeline.data.settings import DataSettings
from pipeline.errors import InputError, PipelineError, blame, listed
from pipeline.files import writing
from pipeline.observer import Observer


def download(data: DataSettings, force: bool, timeout: float, observer: Observer) -> dict[str, str]:
    """What became of each path: written, unchanged or replaced. Unless all can be put in place, none is."""
    if not data.competition:
        with blame("data"):
            raise InputError("there is no competition to download from. Add one, as in competition: titanic.")
    paths = {role: Path(path) for role, path in data.paths.items()}
    for role, path in paths.items():
        with blame("data", role):
            check_download_path(path)
    by_hand = (
        f"get the files from {page(data.competition, 'data')} and save them as {listed(paths.values())}."
    )
    home = paths["train"].parent
    with writing(home):
        for path in paths.values():
            path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=home) as name:
            scratch = Path(name)
            with (
                Kaggle(data.competition, timeout, by_hand) as kaggle,
                observer.progress("download", None) as advance,
            ):
                kaggle.call("download", str(scratch.absolute()), progress=lambda: _received(scratch, advance))
            observer.say("download", f"{_received(scratch, advance=int):,} bytes from {data.competition}")
            drafts = _unpack(next(scratch.iterdir(), scratch), paths, scratch)
            return _put_in_place(drafts, force)


def _received(folder: Path, advance: Callable[[float], object]) -> int:
    size = 0
    with suppress(OSError):  # the client renames its files as it goes
        size = sum(file.stat().st_size for file in folder.iterdir())
    advance(size)
    return size


def _unpack(bundle: Path, paths: dict[str, Path], scratch: Path) -> dict[Path, Path]:
    """A member is chosen by its file name and written under one of ours, so the archive picks no path."""
    drafts = {path: scratch / f"{role}.part" for role, path in paths.items()}
    try:
        with zipfile.ZipFile(bundle) as archive:
            for role, path in paths.items():
                with blame("data", role):
                    _extract(archive, path.name, drafts[path])
    except (zipfile.BadZipFile, zlib.error, EOFError, IsADirectoryError):
        raise PipelineError("Kaggle's archive arrived damaged, and nothing was changed. Try again.") from None
    return drafts


def _extract(archive: zipfile.ZipFile, name: str, draft: Path) -> None:
    """Many competitions zip each file again, as train.csv.zip or train.zip."""
    members = _members(archive)
    if name in members:
        return _copy(archive, members[name], members[name].compress_size, draft)
    for zipped in (f"{name}.zip", f"{Path(name).stem}.zip"):
        if zipped in members:
            packed_size, inner_file = members[zipped].compress_size, draft.with_suffix(".zip.part")
            _copy(archive, members[zipped], packed_size, inner_file)
            with zipfile.ZipFile(inner_file) as inner:
                if member := _members(inner).get(name):
                    return _copy(inner, member, packed_size, draft)
    raise InputError(
        f"the competition has no file {name}. End the path in one of: {listed(sorted(members))}."
    )


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By file name. Of two with one name, the one nearer the top wins."""
    deepest_first = sorted(archive.infolist(), key=lambda member: -member.filename.count("/"))
    return {PurePosixPath(member.filename).name: member for member in deepest_first if not member.is_dir()}


def _copy(archive: zipfile.ZipFile, member: zipfile.ZipInfo, packed_size: int, draft: Path) -> None:
    """`packed_size` is what was downloaded, so that zipping twice cannot get round the limit."""
    limits.check_unpacked(member.filename, packed_size, member.file_size)
    with archive.open(member) as packed, draft.open("wb") as file:
        shutil.copyfileobj(packed, file)


def _status(path: Path, draft: Path) -> str:
    if not path.exists():
        return "written"
    return "unchanged" if filecmp.cmp(path, draft, shallow=False) else "replaced"


def _put_in_place(drafts: dict[Path, Path], force: bool) -> dict[str, str]:
    statuses = {path: _status(path, draft) for path, draft in drafts.items()}
    if not force and (differing := [path for path, status in statuses.items() if status == "replaced"]):
        raise InputError(
            f"your {listed(differing)} and Kaggle's differ, so nothing was changed. "
            "To take Kaggle's, add --force."
        )
    for path, draft in drafts.items():
        if statuses[path] != "unchanged":
            draft.replace(path)
    return {path.as_posix(): status for path, status in statuses.items()}
