"""Between NumPy and Arrow, through their buffers.

Arrow's own converters (`pa.array`, `pa.scalar`, `to_numpy`) import pandas, which takes longer than a
whole Titanic run. So nothing on a run's path hands Arrow a Python value: it goes through here.
"""

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.arrays import Bools

Array = Any  # a pyarrow Array or ChunkedArray
TEXT = pa.large_string()
Result = TypeVar("Result")


def to_arrow(values: NDArray[Any], missing: Bools | None = None) -> Array:
    valid = None if missing is None else _bits(~missing)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def to_numpy(array: Array, dtype: type[np.generic], missing: float = 0) -> NDArray[Any]:
    array = array.cast(pa.from_numpy_dtype(np.uint8 if dtype is np.bool_ else dtype))
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if not len(array):
        return np.empty(0, dtype)
    end, (valid, data) = array.offset + len(array), array.buffers()
    values = np.frombuffer(data, dtype, end)[array.offset :]
    if not array.null_count:
        return values
    present = np.unpackbits(np.frombuffer(valid, np.uint8), count=end, bitorder="little").view(bool)
    return np.where(present[array.offset :], values, dtype(missing))


def truths(array: Array) -> Bools:
    return to_numpy(array, np.bool_)


def texts(values: Sequence[str | None]) -> Array:
    encoded = [(value or "").encode(errors="replace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    valid = _bits(np.array([value is not None for value in values], bool))
    return pa.Array.from_buffers(
        TEXT, len(values), [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )


def text(value: str | None) -> Any:
    """An Arrow scalar."""
    return texts([value])[0]


def _bits(flags: Bools) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def lend(data: bytes | memoryview, read: Callable[[pa.Buffer], Result]) -> Result:
    """Run one of Arrow's readers on our bytes, and wait until its threads have let go of them.

    They do so a moment after it returns, and need the interpreter for it. If that is exiting by then,
    the process aborts or hangs.
    """
    view = memoryview(data)
    returned: SimpleQueue[object] = SimpleQueue()
    _watch = weakref.ref(view, returned.put)
    try:
        return read(pa.py_buffer(view))
    finally:
        del view
        with suppress(Empty):  # a traceback may hold them too
            returned.get(timeout=1)


def give_back_memory() -> None:
    """Return freed memory to the system. On the command line, Arrow's pool is NumPy's too."""
    pa.default_memory_pool().release_unused()
