"""Calls to Kaggle, each with a deadline, and what to tell the user when one fails."""

import multiprocessing
import time
from collections.abc import Callable
from typing import Any, Self

from pipeline.competition.worker import serve
from pipeline.errors import PipelineError

SITE = "https://www.kaggle.com"
START_UP = 5  # seconds more for the first call, which imports the client
PROCESSES = multiprocessing.get_context("spawn")  # the one start method that every system has


class KaggleError(PipelineError):
    def __init__(self, kind: str, status: int | None, message: str) -> None:
        super().__init__(message)
        self.kind, self.status = kind, status

    @property
    def refused(self) -> bool:
        """Whether it is sure that Kaggle did not act on the call."""
        return self.kind == "login" or 400 <= (self.status or 0) < 500


class Kaggle:
    def __init__(self, competition: str, timeout: float, by_hand: str) -> None:
        """`by_hand` says how to do the job without an account."""
        self.competition, self.timeout, self.by_hand = competition, timeout, by_hand
        self.process: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.process.kill()
            self.process.join()
            self.process = None

    def call(
        self, name: str, *arguments: Any, timeout: float | None = None, progress: Callable[[], int] = int
    ) -> Any:
        """The deadline starts again whenever `progress()` changes."""
        timeout = timeout or self.timeout
        deadline, done = time.monotonic() + timeout + START_UP * (self.process is None), 0
        if self.process is None:
            self.connection, worker_end = PROCESSES.Pipe()
            self.process = PROCESSES.Process(target=serve, args=(worker_end,), daemon=True)
            self.process.start()
            worker_end.close()
        try:
            self.connection.send((name, (self.competition, *arguments)))
            while not self.connection.poll(0.1):
                if done != (done := progress()):
                    deadline = time.monotonic() + timeout
                if time.monotonic() > deadline:
                    self.__exit__()
                    raise self._error("timeout", timeout)
            kind, result = self.connection.recv()
        except (EOFError, OSError):
            self.__exit__()
            kind, result = "other", "it stopped"
        if kind != "ok":
            raise self._error(kind, result)
        return result

    def _error(self, kind: str, detail: Any) -> KaggleError:
        if kind == "encoding":
            path, encoding = detail
            return KaggleError(
                "login",
                None,
                f"{path} is saved as {encoding}, which the Kaggle client cannot read. "
                "Save it as UTF-8 without a BOM; in PowerShell, use Set-Content -Encoding ascii, not >.",
            )
        status, reason = detail if kind == "http" else (None, "")
        said = f' It says: "{" ".join(reason.split())}"' if reason else ""
        token = (
            f"Make a token at {SITE}/settings/api, and put it in KAGGLE_API_TOKEN or ~/.kaggle/access_token."
        )
        by_status = {
            400: f"Kaggle refused.{said} "
            + ("Try again after midnight UTC." if "daily" in reason.lower() else f"See {self.page()}"),
            401: f"Kaggle rejected your credentials. {token}",
            403: f'Kaggle denied access to "{self.competition}". '
            f"Either you have not accepted the rules at {self.page('rules')} "
            f"(which may need a verified phone), or data.competition is mistyped.{said}",
            404: f'Kaggle finds no open competition "{self.competition}". '
            f"Check data.competition against {self.page()}",
            429: "Kaggle is limiting the rate of requests. Wait a few minutes, then try again.",
        }
        by_kind = {
            "http": by_status.get(status or 0, f"Kaggle failed with status {status}.{said} Try again later."),
            "login": "Kaggle credentials are missing, or were rejected. "
            f"{token} Or do without: {self.by_hand}",
            "network": "the connection to Kaggle failed. Check the network, then try again.",
            "timeout": f"Kaggle did not answer in {detail} seconds. Try again later, or raise --timeout.",
            "disk": f"the Kaggle client could not use a file: {detail}. "
            "Check the disk's space and permissions.",
            "other": f"the Kaggle client failed ({detail}). "
            f"Try again later, or do without it: {self.by_hand}",
        }
        return KaggleError(kind, status, by_kind[kind])

    def page(self, part: str = "") -> str:
        return page(self.competition, part)


def page(competition: str, part: str = "") -> str:
    return f"{SITE}/competitions/{competition}/{part}".rstrip("/")
