"""Work on blocks of rows in several threads. NumPy and SciPy release the interpreter while they compute.

The blocks depend only on the data's shape, and results come back in order, so that every sum is
the same on any number of cores.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def work_alone() -> None:
    """Mark this thread as one of several workers, which should start no threads of its own."""
    _thread.alone = True


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process id: a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(cores(), initializer=work_alone)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from starting threads, which would fight ours for the cores."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1" or getattr(_thread, "limited", False):
        yield
        return
    _thread.limited = True
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _thread.limited = False


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[work(item) for item in items]`, with one unbroken stretch of the items for each core."""
    if len(items) < 2 or getattr(_thread, "alone", False):
        return [work(item) for item in items]
    own, *others = (items[part] for part in split(len(items), min(cores(), len(items))))
    tasks = [
        _pool(os.getpid()).submit(lambda stretch: [work(item) for item in stretch], stretch)
        for stretch in others
    ]
    _thread.alone = True
    try:
        return [work(item) for item in own] + [result for task in tasks for result in task.result()]
    finally:
        _thread.alone = False


def split(count: int, parts: int) -> list[slice]:
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
