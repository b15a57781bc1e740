"""Find a config's files: on disk, mounted in a Kaggle notebook, or at a URL."""

import tempfile
from pathlib import Path

from pipeline import limits
from pipeline.data.read import SUFFIXES
from pipeline.data.settings import DataSettings
from pipeline.errors import InputError, PipelineError, blame, listed
from pipeline.files import is_inside, writing
from pipeline.observer import SILENT, Observer

NOTEBOOK_INPUT = Path("/kaggle/input")
TIMEOUT = 5  # seconds of silence


def present(data: DataSettings, role: str) -> Path | None:
    path = Path(data.paths[role])
    places = [path]
    if data.competition:
        mounts = NOTEBOOK_INPUT / "competitions" / data.competition, NOTEBOOK_INPUT / data.competition
        places += [mount / name for mount in mounts for name in (path.name, f"{path.name}.zip")]
    return next((place for place in places if place.exists()), None)


def locate(data: DataSettings, role: str, observer: Observer = SILENT) -> Path:
    with blame("data", role):
        if found := present(data, role):
            return found
        path = Path(data.paths[role])
        if role == "train" and data.url:
            check_download_path(path)
            observer.say("download", f"{path} from {data.url}")
            _fetch(data, path)
            return path
        if data.competition:
            raise InputError(
                f"{path} is missing. Get the competition's files with: python -m pipeline download CONFIG"
            )
        raise InputError(f"{path} is missing. Paths in a config start from the working folder.")


def check_download_path(path: Path) -> None:
    """A config may come from a stranger, and must not be able to plant a program."""
    if not is_inside(path, "data") or path.resolve().suffix.lower() not in SUFFIXES:
        raise InputError(
            f"will not download to {path}. "
            f"Choose a path under data/ that ends in one of {listed(SUFFIXES, 20)}."
        )


class _SizeGuard:
    """Stands in for pooch's progress bar, which is told of every chunk."""

    total = received = 0

    def update(self, size: int) -> None:
        self.received += size
        limits.refuse_above(
            limits.UNPACKED_BYTES,
            max(self.received, self.total),
            "the download's size in bytes",
            "Download it yourself.",
        )

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        pass


def _fetch(data: DataSettings, path: Path) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel("ERROR")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT, progressbar=_SizeGuard(), chunk_size=2**16)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            try:
                Path(
                    pooch.retrieve(
                        data.url, f"sha256:{data.sha256}".lower(), "file", folder, downloader=downloader
                    )
                ).replace(path)
                return
            except requests.RequestException as error:
                reason = (
                    "it cannot be reached"
                    if error.response is None
                    else f"it answered {error.response.status_code}"
                )
            except InputError:
                raise
            except ValueError:
                reason = "the file there does not match data.sha256"
    raise DownloadFailed(
        f"could not download {data.url}: {reason}. Get that file some other way and save it as {path}."
    )


class DownloadFailed(PipelineError):
    pass
