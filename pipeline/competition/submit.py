"""Send a run's submission, never twice by accident, and bring its score back."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pipeline.competition.choose import checked_file
from pipeline.competition.client import Kaggle, KaggleError, page
from pipeline.errors import InputError, PipelineError
from pipeline.files import write_atomically
from pipeline.observer import Observer
from pipeline.runs.record import Entry, Submitted, history
from pipeline.runs.run import Run

SLOWEST_UPLOAD = 50_000  # bytes a second


class Request(NamedTuple):
    message: str
    force: bool
    wait: float  # seconds, for the score
    timeout: float  # seconds, for each answer
    confirm: Callable[[int | None], None]  # given the submissions left today; raises to decline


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
    # The tag names the bytes, so they are known again from another run, folder or machine.
    tag = f"file {run.record.hashes['submission'][:12]}]"
    with Kaggle(
        competition, request.timeout, f"upload {file} at {page(competition, 'submissions')}"
    ) as kaggle:
        known, sent = None if request.force else _known_here(run, competition), False
        if known is None:
            earlier = [entry for entry in kaggle.call("submissions") if tag in entry["description"]]
            if sent := request.force or not earlier:
                left = kaggle.call("left_today")
                if left == 0:
                    raise PipelineError(
                        "today's submissions are used up, so nothing was sent. Try again after midnight UTC."
                    )
                request.confirm(left)
                text = f"{request.message} [run {run.id}, {tag}".strip()
                known = Submitted(
                    competition,
                    _send(kaggle, file, text, {entry["ref"] for entry in earlier}),
                    text,
                    "pending",
                )
            else:
                known = Submitted(
                    competition, **max(earlier, key=lambda entry: (entry["status"] != "error", entry["ref"]))
                )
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


def _known_here(run: Run, competition: str) -> Submitted | None:
    twins = [
        entry
        for entry in history()
        if entry.record.hashes.get("submission") == run.record.hashes["submission"]
    ]
    found = (entry.submitted for entry in [Entry(run.folder, run.record), *reversed(twins)])
    return next((known for known in found if known and known.competition == competition), None)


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
    deadline, pause = time.monotonic() + wait, 0.25
    while known.status == "pending":
        try:
            known = Submitted(known.competition, **kaggle.call("submission", known.ref))
        except KaggleError as error:
            if error.status != 404:  # a new submission may be unknown for a moment
                raise PipelineError(
                    f"{error} Submission {known.ref} did arrive: run submit again to collect its score."
                ) from None
        if known.status != "pending" or time.monotonic() + pause > deadline:
            break
        time.sleep(pause)
        pause = min(2 * pause, 10)
    return known


def _store(run: Run, known: Submitted) -> None:
    write_atomically(run.folder / "submitted.json", msgspec.json.encode(known))
