"""Calls to the `kaggle` package. They run in a process of their own, because the package
logs in on import, closes stdin, prints (its token too, under VERBOSE) and has no timeouts."""

import os
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from pipeline.competition.credentials import WrongEncoding, check_encoding, token_file

PAGE_SIZE = 50
MAX_PAGES = 1_000  # ends the listing even if a server never runs out of pages
MAX_REASON_LENGTH = 300  # characters of Kaggle's own message that are quoted


class Allowance(NamedTuple):
    left: int  # submissions that may still be sent today
    limited_by_total: bool  # by the cap on the whole competition, which midnight does not reset


def serve(connection: Connection) -> None:
    """Answer each `(name, arguments)` with `("ok", result)` or `(kind of failure, detail)`."""
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 1)
    os.dup2(null, 2)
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
    check_encoding(token_file())  # before the import, which sends the token
    from pipeline.competition.api import Api

    api = Api()
    try:
        api.authenticate()
    except (SystemExit, UnicodeError):
        check_encoding(api.config)  # kaggle.json matters only when nothing else logs in
        raise
    return api


def _failure(error: BaseException, api: Any) -> tuple[str, Any]:
    """An exception's own text may quote a request, credentials and all, so it never leaves here."""
    import requests

    if isinstance(error, WrongEncoding):
        return "encoding", error.args
    if isinstance(error, SystemExit):
        return "login", None
    if isinstance(error, requests.HTTPError) and error.response is not None:
        from pipeline.competition.api import error_in

        status, reason = error_in(error.response)
        return "http", (status, _without_secrets(reason, api)[:MAX_REASON_LENGTH])
    if isinstance(
        error, requests.ConnectionError | requests.Timeout | requests.exceptions.ChunkedEncodingError
    ):
        return "network", None
    if isinstance(error, OSError) and error.strerror:
        return "disk", error.strerror
    return "other", type(error).__name__


def _without_secrets(text: str, api: Any) -> str:
    settings = getattr(api, "config_values", {})
    secrets = settings.get("key"), settings.get("token"), os.environ.get("KAGGLE_API_TOKEN")
    for secret in filter(None, secrets):
        text = text.replace(secret, "...")
    return text


def _as_dict(submission: Any) -> dict[str, Any]:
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
    for number in range(1, MAX_PAGES):
        page = [
            entry
            for entry in api.competition_submissions(slug, page_number=number, page_size=PAGE_SIZE) or []
            if entry and entry.ref not in found
        ]
        if not page:
            break
        found |= {entry.ref: _as_dict(entry) for entry in page}
    return list(found.values())


def _allowance(api: Any, slug: str) -> Allowance | None:
    """None before a first submission, when Kaggle reports zeros throughout."""
    limits = api.competition_get_submission_limits(slug)
    if not (limits.num_allowed_now or limits.num_today or limits.num_total):
        return None
    return Allowance(int(limits.num_allowed_now), bool(limits.limited_by_total))


CALLS: dict[str, Any] = {
    "download": lambda api, slug, folder: api.competition_download_files(
        slug, folder, force=True, quiet=True
    ),
    "submissions": _submissions,
    "allowance": _allowance,
    "send": lambda api, slug, file, text: int(api.competition_submit(file, text, slug, quiet=True).ref or 0),
    "submission": lambda api, slug, ref: _as_dict(api.get_submission(ref)),
}
