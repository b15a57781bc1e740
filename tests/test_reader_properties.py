"""Seeded property tests of the table reader."""

import csv
import io
from pathlib import Path

from helpers import save
from hypothesis import given, settings
from hypothesis import strategies as st

import pipeline
from pipeline import InputError
from pipeline.data.columns import to_list
from pipeline.data.layout import Expected
from pipeline.data.read import read_sheet
from pipeline.data.types import read_column

CELL = st.text(st.sampled_from('ab ,;|"\u00e9\u4e2d'), min_size=1, max_size=5).filter(
    lambda cell: cell == cell.strip()
)


@given(
    st.lists(st.tuples(st.floats(-1e9, 1e9), CELL), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_the_csv_module_writes_is_read_back(rows, separator, end, encoding):
    written = io.StringIO()
    csv.writer(written, delimiter=separator, lineterminator=end).writerows([("x", "c"), *rows])
    sheet, _ = read_sheet(Path(save("t.csv", written.getvalue().encode(encoding))), Expected(["x", "c"]))
    found = to_list(read_column(sheet, "x", None, None)), to_list(read_column(sheet, "c", "text", None))
    assert list(zip(*found, strict=True)) == rows


PIECES = [
    b"x",
    b"y",
    b"x,y\n",
    b",",
    b";",
    b"\t",
    b"\n",
    b"\r",
    b'"',
    b"1",
    b"0",
    b"2.5",
    b"NA",
    b" ",
    b"\xff",
    b"\0",
    b"\xef\xbb\xbf",
    b"sep=",
    b"1e999",
    b"true",
]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map(b"".join) | st.binary(),
    st.sampled_from([b"", b"x,y\n", b"x,y\n1,0\n2,1\n"]),
)
def test_any_bytes_give_a_table_or_our_own_error(content, start):
    try:
        table = pipeline.prepare(
            {"data": {"train": save("t.csv", start + content), "target": "y"}, "features": ["x"]}
        )
    except InputError:
        return
    assert table.y.nunique() >= 2
