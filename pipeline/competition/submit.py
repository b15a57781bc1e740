"""Send a run's submission, never twice by accident, and bring its score back."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pipeline.competition.choose import checked_file
from pipeline.competition.client import Kaggle, KaggleError, page
from pipeline.competition.worker import Allowance
from pipeline.errors import InputError, PipelineError
from pipeline.files import write_atomically
from pipeline.observer import Observer
from pipeline.runs.record import Entry, Submitted, history
from pipeline.runs.run import Run

SLOWEST_UPLOAD = 50_000  # bytes a second
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 10  # seconds between polls: most scores come at once, a few take minutes


class Request(NamedTuple):
    message: str
    force: bool
    wait: float  # seconds, for the score
    timeout: float  # seconds, for each answer
    confirm: Callable[[str], None]  # given the submissions left today, in words; raises to decline


def submit(run: Run, request: Request, observer: Observer) -> tuple[Submitted, bool]:
    """What Kaggle says of the run's file, and whether it was sent just now."""
    file, checked = checked_file(run)
    competition = run.config.data.competition
    if not competition:
        raise InputError(
            f"run {run.id} names no competition. "
            f"Add data.competition and run again, or upload {file} yourself."
        )
    observer.say(
        "check",
        f"{file} matches the sample submission"
        if checked
        else f"{file}; there is no data.sample_submission to check it against",
    )
    with Kaggle(
        competition, request.timeout, f"upload {file} at {page(competition, 'submissions')}"
    ) as kaggle:
        known, sent = _find_or_send(kaggle, run, file, request)
        observer.say(
            "submit",
            f"sent as submission {known.ref}"
            if sent
            else f"these bytes are submission {known.ref} already; --force sends them again",
        )
        _store(run, known)
        with observer.progress("score", None):
            known = _await_score(kaggle, known, request.wait)
    _store(run, known)
    if known.status == "error":
        raise PipelineError(
            f"Kaggle could not score submission {known.ref}: "
            f"{known.error or 'it gave no reason'}. "
            f"Compare {file} with the sample submission, and set data.sample_submission."
        )
    return known, sent


def _find_or_send(kaggle: Kaggle, run: Run, file: Path, request: Request) -> tuple[Submitted, bool]:
    if not request.force and (known := _known_here(run, kaggle.competition)):
        return known, False
    # The tag names the bytes, so they are known again from another run, folder or machine.
    tag = f"file {run.record.hashes['submission'][:12]}]"
    earlier = [entry for entry in kaggle.call("submissions") if tag in entry["description"]]
    if earlier and not request.force:
        best = max(earlier, key=lambda entry: (entry["status"] != "error", entry["ref"]))
        return Submitted(kaggle.competition, **best), False
    request.confirm(_left_today(kaggle))
    text = f"{request.message} [run {run.id}, {tag}".strip()
    ref = _send(kaggle, file, text, {entry["ref"] for entry in earlier})
    return Submitted(kaggle.competition, ref, text, "pending"), True


def _known_here(run: Run, competition: str) -> Submitted | None:
    same_bytes = [
        entry
        for entry in history()
        if entry.record.hashes.get("submission") == run.record.hashes["submission"]
    ]
    found = (entry.submitted for entry in [Entry(run.folder, run.record), *reversed(same_bytes)])
    return next((known for known in found if known and known.competition == competition), None)


def _left_today(kaggle: Kaggle) -> str:
    """Raises if none is left. Kaggle enforces its limits itself, so not knowing them stops nothing."""
    try:
        allowance: Allowance | None = kaggle.call("allowance")
    except KaggleError:
        return "not known: the request for Kaggle's limits failed"
    if allowance is None:
        return "not known before a first submission"
    if allowance.limited_by_total and allowance.left == 0:
        raise PipelineError(
            "your team has reached the competition's limit on total submissions, so nothing was sent. "
            f"It does not reset at midnight: see {kaggle.page('rules')}"
        )
    if allowance.left == 0:
        raise PipelineError(
            "today's submissions are used up, so nothing was sent. Try again after midnight UTC."
        )
    if allowance.limited_by_total:
        return f"{allowance.left}, and no more in the whole competition"
    return str(allowance.left)


def _send(kaggle: Kaggle, file: Path, text: str, earlier: set[int]) -> int:
    try:
        ref = kaggle.call(
            "send", str(file.absolute()), text, timeout=kaggle.timeout + file.stat().st_size // SLOWEST_UPLOAD
        )
    except KaggleError as error:
        if error.refused:
            raise
        # The reply was lost, and perhaps only the reply.
        arrived: list[Any] = []
        with suppress(KaggleError):
            arrived = [
                entry["ref"]
                for entry in kaggle.call("submissions")
                if entry["description"] == text and entry["ref"] not in earlier
            ]
        if not arrived:
            raise PipelineError(
                f"{error} The file is not known to have arrived; submit looks for it before it sends again."
            ) from None
        ref = max(arrived)
    if not ref:
        raise PipelineError("the upload to Kaggle failed, and no submission was used. Try again.")
    return int(ref)


def _await_score(kaggle: Kaggle, known: Submitted, wait: float) -> Submitted:
    deadline, pause = time.monotonic() + wait, FIRST_PAUSE
    while known.status == "pending":
        last_try = time.monotonic() + pause > deadline
        try:
            known = Submitted(known.competition, **kaggle.call("submission", known.ref))
        except KaggleError as error:
            not_listed_yet = error.status == 404
            worth_retrying = not last_try and (error.status == 429 or error.kind == "network")
            if not (not_listed_yet or worth_retrying):
                raise PipelineError(
                    f"{error} Submission {known.ref} did arrive: run submit again to collect its score."
                ) from None
        if known.status != "pending" or last_try:
            break
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE)
    return known


def _store(run: Run, known: Submitted) -> None:
    write_atomically(run.folder / "submitted.json", msgspec.json.encode(known))
