"""The only code that touches the `kaggle` package. It runs in a process of its own, because the package
logs in on import, closes stdin, prints (its token too, under VERBOSE) and has no timeouts."""

import os
from multiprocessing.connection import Connection
from typing import Any

PAGE = 50
MOST_PAGES = 1_000


def serve(connection: Connection) -> None:
    """Answer each `(name, arguments)` with `("ok", result)` or `(kind of failure, detail)`."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    for name in ("VERBOSE", "VERBOSE_OUTPUT"):
        os.environ.pop(name, None)
    api = None
    while True:
        name, arguments = connection.recv()
        try:
            api = api or _log_in()
            connection.send(("ok", CALLS[name](api, *arguments)))
        except (Exception, SystemExit) as error:
            connection.send(_failure(error, api))


def _log_in() -> Any:
    from kaggle import api

    api.authenticate()  # the import tried too, but hid any failure
    return api


def _failure(error: BaseException, api: Any) -> tuple[str, Any]:
    """An exception's own text may quote a request, credentials and all, so it never leaves here."""
    import requests

    if isinstance(error, SystemExit):
        return "login", None
    if isinstance(error, requests.HTTPError) and error.response is not None:
        try:
            body = error.response.json()
            reason = str(body.get("error", body).get("message", ""))
        except (ValueError, AttributeError):
            reason = ""
        settings = getattr(api, "config_values", {})
        for secret in filter(
            None, (settings.get("key"), settings.get("token"), os.environ.get("KAGGLE_API_TOKEN"))
        ):
            reason = reason.replace(secret, "...")
        return "http", (error.response.status_code, reason[:300])
    if isinstance(
        error, requests.ConnectionError | requests.Timeout | requests.exceptions.ChunkedEncodingError
    ):
        return "network", None
    if isinstance(error, OSError) and error.strerror:
        return "disk", error.strerror
    return "other", type(error).__name__


def _plain(submission: Any) -> dict[str, Any]:
    return {
        "ref": submission.ref,
        "description": submission.description or "",
        "status": submission.status.name.lower(),
        "score": submission.public_score or None,
        "error": submission.error_description or None,
    }


def _submissions(api: Any, slug: str) -> list[dict[str, Any]]:
    """The client drops the next page's token, so we ask by number until a page brings nothing new."""
    found: dict[int, dict[str, Any]] = {}
    for number in range(1, MOST_PAGES):
        page = [
            entry
            for entry in api.competition_submissions(slug, page_number=number, page_size=PAGE) or []
            if entry and entry.ref not in found
        ]
        if not page:
            break
        found |= {entry.ref: _plain(entry) for entry in page}
    return list(found.values())


def _left_today(api: Any, slug: str) -> int | None:
    """None before a first submission, when Kaggle reports zeros throughout."""
    limits = api.competition_get_submission_limits(slug)
    return (
        int(limits.num_allowed_now)
        if limits.num_allowed_now or limits.num_today or limits.num_total
        else None
    )


CALLS: dict[str, Any] = {
    "download": lambda api, slug, folder: api.competition_download_files(
        slug, folder, force=True, quiet=True
    ),
    "submissions": _submissions,
    "left_today": _left_today,
    "send": lambda api, slug, file, text: int(api.competition_submit(file, text, slug, quiet=True).ref or 0),
    "submission": lambda api, slug, ref: _plain(api.get_submission(ref)),
}
