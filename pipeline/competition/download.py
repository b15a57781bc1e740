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
    """A member is chosen by its last name and written under one of ours, so the archive picks no path."""
    drafts = {}
    try:
        with zipfile.ZipFile(bundle) as archive:
            by_depth = sorted(archive.infolist(), key=lambda member: -member.filename.count("/"))
            members = {
                PurePosixPath(member.filename).name: member for member in by_depth if not member.is_dir()
            }
            for role, path in paths.items():
                with blame("data", role):
                    if path.name not in members:
                        raise InputError(
                            f"the competition has no file {path.name}. "
                            f"End the path in one of: {listed(sorted(members))}."
                        )
                limits.check_unpacked(
                    path.name, members[path.name].compress_size, members[path.name].file_size
                )
                drafts[path] = scratch / f"{role}.part"
                with archive.open(members[path.name]) as packed, drafts[path].open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, IsADirectoryError):
        raise PipelineError("Kaggle's archive arrived damaged, and nothing was changed. Try again.") from None
    return drafts


def _put_in_place(drafts: dict[Path, Path], force: bool) -> dict[str, str]:
    fates = {
        path: "written"
        if not path.exists()
        else "unchanged"
        if filecmp.cmp(path, draft, shallow=False)
        else "replaced"
        for path, draft in drafts.items()
    }
    if not force and (differing := [path for path, fate in fates.items() if fate == "replaced"]):
        raise InputError(
            f"your {listed(differing)} and Kaggle's differ, so nothing was changed. "
            "To take Kaggle's, add --force."
        )
    for path, draft in drafts.items():
        if fates[path] != "unchanged":
            draft.replace(path)
    return {path.as_posix(): fate for path, fate in fates.items()}
