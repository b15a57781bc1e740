"""Find the file and the row of a value that a step could not read."""

from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.data.columns import as_text
from pipeline.data.dataset import Rows
from pipeline.data.names import match_name
from pipeline.errors import Faults, InputError, UnreadableValue, quoted


@contextmanager
def naming_rows(*files: Rows | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for fault in error.faults if isinstance(error, Faults) else [error]:
            if isinstance(fault, UnreadableValue):
                fault.place = next(filter(None, (_place(fault, rows) for rows in files if rows)), "")
        raise


def _place(error: UnreadableValue, rows: Rows) -> str | None:
    for name in filter(None, (match_name(column, rows.table.columns) for column in error.columns)):
        found = (as_text(rows.table[name]) == error.value).to_numpy()
        if found.any():
            return f"{rows.name}, row {rows.row_numbers[found.argmax()]}, column {quoted(name)}: "
    return None
