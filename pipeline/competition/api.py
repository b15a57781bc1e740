"""The `kaggle` package's API, adapted. Importing the package logs in, so only the worker imports this."""

import threading
from collections.abc import Callable
from typing import Any

import requests
from kaggle import KaggleApi
from tqdm import tqdm

# The file grows a chunk at a time, and its growth is how a slow download is told from a stalled one.
# At the client's own 1 MiB, anything under 35 kB a second would look stalled for 30 seconds.
CHUNK_BYTES = 8192

# The client's progress bars would make a semaphore, which Python reports as leaked when the worker is killed.
tqdm.set_lock(threading.RLock())


class Api(KaggleApi):  # type: ignore[misc]
    def download_file(self, *arguments: Any, **options: Any) -> None:
        super().download_file(*arguments, **options, chunk_size=CHUNK_BYTES)

    def with_retry(self, call: Callable[..., Any]) -> Callable[..., Any]:
        """The client would retry for minutes in silence. Our polling retries, and knows what failed."""
        return call

    def get_response_processor(self) -> Callable[[requests.Response], None]:
        return _raise_for_error_in_body


def _raise_for_error_in_body(response: requests.Response) -> None:
    """The client takes an HTTP 200 that holds `{"error": ...}` for an empty answer."""
    if "application/json" in response.headers.get("Content-Type", "") and error_in(response)[0] >= 400:
        raise requests.HTTPError(response=response)


def error_in(response: requests.Response) -> tuple[int, str]:
    """The status and the reason, from a body of either `{code, message}` or `{error: {code, message}}`."""
    try:
        body = response.json()
        error = body.get("error", body)
        status = error.get("code", response.status_code) if response.ok else response.status_code
        return int(status), str(error.get("message", ""))
    except (ValueError, TypeError, AttributeError):
        return response.status_code, ""
