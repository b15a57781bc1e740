"""Open a table in any of the formats that we read."""

import csv
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Any

from pipeline import limits
from pipeline.data.delimited import head, read_delimited
from pipeline.data.encoding import decode
from pipeline.data.layout import Expected, find_layout
from pipeline.data.parquet import read_parquet
from pipeline.data.sheet import Sheet, spelled
from pipeline.errors import InputError, listed
from pipeline.files import read_bytes

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".test", ".parquet", ".gz", ".zip", *WORKBOOKS)


def read_sheet(path: Path, expected: Expected) -> tuple[Sheet, str]:
    """The file's cells, and the sha256 of the very bytes that they came from."""
    name, data = str(path), read_bytes(path)
    with ThreadPoolExecutor(1) as hasher:
        digest = hasher.submit(lambda content: hashlib.sha256(content).hexdigest(), data)
        data, suffix = _unpack(name, data, path)
        if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or suffix == ".parquet"):
            return read_parquet(name, data), digest.result()
        if suffix in WORKBOOKS:
            data = _workbook_as_csv(name, data, expected)
        elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError(
                f"{name} is an Excel workbook or a zip, not text. "
                "Rename it to .xlsx or .zip, or save it as CSV."
            )
        else:
            text = decode(data, name)
            del data  # a large file should be in memory twice at most
            data = text.encode()
            del text
    return read_delimited(name, data, expected), digest.result()


def _unpack(name: str, data: bytes, path: Path) -> tuple[bytes, str]:
    """The table's own bytes, and its own suffix."""
    try:
        if data.startswith(b"\x1f\x8b"):
            import gzip

            source, unpacked = io.BytesIO(data), io.BytesIO()
            with gzip.open(source) as stream:
                while chunk := stream.read(2**22):
                    unpacked.write(chunk)
                    limits.check_unpacked(name, source.tell(), unpacked.tell())
            return unpacked.getvalue(), Path(path.stem).suffix.lower()
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                member = _only_table(name, archive, path.stem)
                limits.check_unpacked(name, len(data), member.file_size)  # zipfile reads no more than this
                with archive.open(member) as packed:
                    return packed.read(member.file_size), PurePosixPath(member.filename).suffix.lower()
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be unpacked ({error}). Download or pack it again.") from None
    return data, path.suffix.lower()


def _only_table(name: str, archive: zipfile.ZipFile, stem: str) -> zipfile.ZipInfo:
    files = {member: PurePosixPath(member.filename) for member in archive.infolist() if not member.is_dir()}
    members = [member for member, path in files.items() if not path.name.startswith(".")]
    namesakes = [member for member in members if stem in (files[member].name, files[member].stem)]
    if len(namesakes or members) != 1:
        found = listed(member.filename for member in members) or "nothing"
        raise InputError(
            f"{name} should hold one table, but holds {found}. Unpack it, and name the file you mean."
        )
    return (namesakes or members)[0]


def _workbook_as_csv(name: str, data: bytes, expected: Expected) -> bytes:
    """The one sheet that has the expected columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            limits.check_unpacked(name, len(data), sum(member.file_size for member in members))
            data = _errors_as_text(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        rows = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
            for title in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{name} is not a workbook that can be read ({error}). If it is text, name it .csv."
        ) from None
    sheets = {title: _as_csv(cells) for title, cells in rows.items() if cells}
    matches = {title: find_layout(head(text), expected).matches for title, text in sheets.items()}
    best = [title for title in sheets if matches[title] == max(matches.values())]
    if len(best) > 1:
        raise InputError(
            f"{name} has several sheets that could be meant: {listed(best)}. "
            "Save the one you mean as a file of its own."
        )
    return sheets[best[0]] if best else b""


def _errors_as_text(workbook: bytes) -> bytes:
    """calamine reads a cell of the type "e", such as #DIV/0!, as an empty one."""
    rewritten = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as source, zipfile.ZipFile(rewritten, "w") as copy:
        for name in dict.fromkeys(source.namelist()):
            content = source.read(name)
            is_sheet = name.startswith("xl/worksheets/") and name.endswith(".xml")
            copy.writestr(name, re.sub(rb'(<c [^>]*\bt=)"e"', rb'\1"str"', content) if is_sheet else content)
    return rewritten.getvalue()


def _as_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(spelled, row) for row in rows)
    return text.getvalue().encode(errors="replace")
