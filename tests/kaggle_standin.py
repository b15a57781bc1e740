"""A loopback stand-in for the Kaggle competition API, for tests of the real `kaggle` client.

Run `python kaggle_standin.py --files DIR`; the first line printed is the server's URL. Give the
client KAGGLE_API_ENVIRONMENT=LOCALHOST, http_proxy=<that URL>, made-up credentials, a scratch HOME
and neither no_proxy nor NO_PROXY. It takes the server for a proxy, but nothing is ever forwarded.
"""

import argparse
import csv
import io
import json
import threading
import time
import zipfile
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]
FAILURES = ("401", "403", "429", "500", "upload", "lost-reply", "hang", "lost-request", "cut-download",
            "stalled-download", "code-only")  # fmt: skip
DOWNLOAD_PIECES = 20
STATUS = {400: "FAILED_PRECONDITION", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED",
          404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 500: "INTERNAL"}  # fmt: skip


class Refusal(Exception):
    """An API error; the arguments are the HTTP status and the message."""


def zipped(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def score(upload: bytes, answers: Path) -> Json:
    """Grade by accuracy. Labels are compared as text, so `1.0` does not match `1`."""
    header, *truth = filter(None, csv.reader(answers.read_text("utf-8-sig").splitlines()))
    table = [row for row in csv.reader(upload.decode("utf-8-sig", "replace").splitlines()) if row]
    guesses = {row[0]: row[1:] for row in table[1:]}
    if table[:1] != [header] or any(len(row) != len(header) for row in table):
        problem = f"Submission must have the columns {','.join(header)}"
    elif len(table) - 1 != len(truth):
        problem = f"Submission must have {len(truth)} rows"
    elif guesses.keys() != {row[0] for row in truth}:
        problem = f"Submission must have each {header[0]} once"
    else:
        accuracy = sum(guesses[row[0]] == row[1:] for row in truth) / len(truth)
        return {"status": "COMPLETE", "publicScore": f"{accuracy:.5f}"}
    return {"status": "ERROR", "errorDescription": f"Evaluation Exception: {problem}"}


@dataclass(eq=False)
class StandIn(ThreadingHTTPServer):
    """One competition. Tests may change the options between requests and read `submissions`."""

    files: Path
    answers: Path | None = None
    competition: str = "titanic"
    daily_limit: int = 10
    pending_polls: int = 0
    fail: str | None = None
    log: Path | None = None
    port: int = 0
    fail_on: str | None = None  # the one method that an HTTP failure or a hang hits; default: all
    fail_times: float = float("inf")  # HTTP failures or lost requests before the server recovers
    error_in_200: str | None = None  # "flat" or "nested": errors come in the body of an HTTP 200
    total_limit: int = 1000  # the cap on the whole competition
    download_seconds: float = 0  # how long the archive takes to send
    zip_each: str | None = None  # the name of a zip around each file, such as "{name}.zip" or "{stem}.zip"
    extra_members: dict[str, bytes] = field(default_factory=dict)  # for the archive
    submissions: list[Json] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        super().__init__(("127.0.0.1", self.port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.names: dict[str, str] = {}
        self.blobs: dict[str, bytes] = {}
        self.polls: dict[int, int] = {}
        self.released = threading.Event()

    def listing(self) -> list[Path]:
        paths = sorted(path for path in self.files.iterdir() if path.is_file())
        return [path for path in paths if not (self.answers and path.samefile(self.answers))]

    def archive(self) -> bytes:
        members = {}
        for path in self.listing():
            member = {path.name: path.read_bytes()}
            if self.zip_each:
                member = {self.zip_each.format(name=path.name, stem=path.stem): zipped(member)}
            members |= member
        return zipped(members | self.extra_members)

    def poll(self, entry: Json) -> Json:
        """Show a submission, hiding its outcome for the first `pending_polls` reads."""
        self.polls[entry["ref"]] = seen = self.polls.get(entry["ref"], 0) + 1
        hidden = ("status", "publicScore", "errorDescription") if seen <= self.pending_polls else ()
        return {key: value for key, value in entry.items() if key not in hidden}

    def call(self, method: str, body: Json) -> Json:
        if method == "IntrospectToken":
            return {"active": self.fail != "401", "username": "tester"}
        if self.fail == "hang" and self.fail_on in (None, method):
            self.released.wait(60)
        if self.fail and self.fail.isdigit() and self.fail_on in (None, method) and self.fail_times > 0:
            self.fail_times -= 1
            rules = "You must accept the rules for this competition to perform this action."
            raise Refusal(int(self.fail), rules if self.fail == "403" else "Forced failure")
        if body.get("competitionName", self.competition) != self.competition:
            raise Refusal(403, "Permission 'competitions.participate' was denied")
        used = sum(entry["status"] != "ERROR" for entry in self.submissions)
        match method:
            case "DownloadDataFiles":
                return {"redirect": f"{self.url}/bundle/archive.zip?signature=none"}
            case "ListDataFiles":
                sizes = {path.name: path.stat().st_size for path in self.listing()}
                return {"files": [{"name": name, "totalBytes": n} for name, n in sizes.items()]}
            case "StartSubmissionUpload":
                token = f"blob-{len(self.names)}"
                self.names[token] = body.get("fileName", "")
                return {"token": token, "createUrl": f"{self.url}/upload/{token}"}
            case "CreateSubmission" if self.fail == "code-only":
                raise Refusal(400, "Submission not allowed:  This competition only accepts "
                              "Submissions from Notebooks.")  # fmt: skip
            case "CreateSubmission" if used >= self.total_limit:
                raise Refusal(400, "Submission not allowed:  Your team has used its total "
                              f"Submission allowance ({self.total_limit}).")  # fmt: skip
            case "CreateSubmission" if used >= self.daily_limit:
                raise Refusal(400, "Submission not allowed:  Your team has used its daily "
                              f"Submission allowance ({self.daily_limit}) today.")  # fmt: skip
            case "CreateSubmission" if body.get("blobFileTokens") in self.blobs:
                return self.create(body["blobFileTokens"], body.get("submissionDescription", ""))
            case "GetSubmission" if 0 < body.get("ref", 0) <= len(self.submissions):
                return self.poll(self.submissions[body["ref"] - 1])
            case "ListSubmissions":
                size = min(body.get("pageSize") or 20, 20)
                start = int(body.get("pageToken") or (body.get("page", 1) - 1) * size)
                page = [self.poll(entry) for entry in self.submissions[::-1][start : start + size]]
                more = start + size < len(self.submissions)
                return {"submissions": page, "nextPageToken": str(start + size) if more else ""}
            case "GetSubmissionLimits":
                left = max(min(self.daily_limit, self.total_limit) - used, 0)
                counts = {"numToday": used, "numTotal": used, "numAllowedNow": left}
                return counts | {"limitedByTotal": self.total_limit < self.daily_limit}
            case "GetLeaderboard":
                scores = sorted(s["publicScore"] for s in self.submissions if "publicScore" in s)
                rows = [{"teamId": 1, "teamName": "tester", "score": s} for s in scores[-1:]]
                return {"submissions": rows}
        raise Refusal(404, "Not found")

    def create(self, token: str, description: str) -> Json:
        ref, upload = len(self.submissions) + 1, self.blobs[token]
        entry = {"ref": ref, "fileName": self.names[token], "description": description}
        entry |= {"totalBytes": len(upload), "date": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        entry |= score(upload, self.answers) if self.answers else {"status": "COMPLETE"}
        self.submissions.append(entry)
        if self.log:
            with self.log.open("a", encoding="utf-8") as log:
                print(json.dumps(entry), file=log)
        return {"ref": ref, "message": f"Successfully submitted to {self.competition}"}


class Handler(BaseHTTPRequestHandler):
    server: StandIn
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass

    def reply(self, code: int, body: Json, location: str = "") -> None:
        data = json.dumps(body).encode()
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        method = self.path.rpartition("/")[2]
        lost = self.server.fail == "lost-request" and method == (self.server.fail_on or "CreateSubmission")
        if lost and self.server.fail_times > 0:
            self.server.fail_times -= 1
            return
        try:
            if method != "IntrospectToken" and "Authorization" not in self.headers:
                raise Refusal(401, "Unauthenticated")
            result = self.server.call(method, json.loads(raw or b"{}"))
        except Refusal as refusal:
            code, text = refusal.args
            error = {"code": code, "message": text, "status": STATUS[code]}
            shape = self.server.error_in_200
            self.reply(200 if shape else code, error if shape == "flat" else {"error": error})
        else:
            if "redirect" in result:
                self.reply(302, {}, location=result["redirect"])
            elif (method, self.server.fail) != ("CreateSubmission", "lost-reply"):
                self.reply(200, result)

    def do_PUT(self) -> None:
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.path.rpartition("/")[2]
        if self.server.fail == "upload" or token not in self.server.names:
            return self.reply(400, {})
        self.server.blobs[token] = data
        self.reply(200, {})

    def do_GET(self) -> None:
        if urlsplit(self.path).path != "/bundle/archive.zip":
            return self.reply(404, {})
        data = self.server.archive()[: 5000 if self.server.fail == "cut-download" else None]
        self.send_response(200)
        self.send_header("Content-Type", "application/zip")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        size = len(data) // DOWNLOAD_PIECES + 1
        for start in range(0, len(data), size):
            self.wfile.write(data[start : start + size])
            time.sleep(self.server.download_seconds / DOWNLOAD_PIECES)
            if self.server.fail == "stalled-download":
                self.server.released.wait(60)
                return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    add = parser.add_argument
    add("--files", type=Path, required=True, help="folder of competition files")
    add("--answers", type=Path, help="id,label CSV; without it submissions get no score")
    add("--competition", help="slug to serve (default: titanic)")
    add("--daily-limit", type=int, help="valid submissions allowed until restart (default: 10)")
    add("--pending-polls", type=int, help="reads for which a submission is pending (default: 0)")
    add("--fail", choices=FAILURES, help="lost-reply: record the submission, then hang up")
    add("--log", type=Path, help="append one JSON line per created submission")
    add("--port", type=int, help="default: any free port")
    with StandIn(**vars(parser.parse_args())) as server:
        print(server.url, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
