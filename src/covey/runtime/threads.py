"""One pool of threads, which maps serial kernels over fixed pieces of work.

The pieces depend on the shape of the input alone and results come back in order, so the number of
threads never changes an answer.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeVar

from covey.errors import CoveyError
from covey.runtime.progress import heed, helping

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@cache
def _allowed_cores() -> int:
    # Imported here because small inputs never need it. It honours affinity and CPU quotas.
    from joblib import cpu_count

    return cpu_count()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="covey")


# A forked child inherits the pool but none of its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_count() -> int:
    """How many threads work may use: `thread_limit`, else `OMP_NUM_THREADS`, else every core."""
    if limit := _limit.get():
        return limit
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return (
        min(int(asked), _allowed_cores()) if asked.isdecimal() and int(asked) else _allowed_cores()
    )


@contextmanager
def thread_limit(n_jobs: int | None) -> Iterator[None]:
    """Run the work inside on `n_jobs` threads. None and -1 mean all allowed, -2 all but one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise CoveyError(f"n_jobs is {n_jobs!r}. Give a number of threads, or None for all cores.")
    if n_jobs is not None and n_jobs < 0:
        n_jobs = max(1, thread_count() + 1 + n_jobs)
    token = _limit.set(n_jobs or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def map_threads(step: Callable[..., Outcome], pieces: Sequence[Piece], *args: Any) -> list[Outcome]:
    """Return `step(piece, *args)` for each piece, in order."""
    if len(pieces) == 1:
        return [step(pieces[0], *args)]
    outcomes: list[Any] = [None] * len(pieces)
    waiting = list(reversed(range(len(pieces))))

    def work() -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                heed()
                outcomes[index] = step(pieces[index], *args)
        finally:
            # After an error or Ctrl-C, no thread starts another piece.
            waiting.clear()

    is_over = False
    helpers = [
        _pool().submit(copy_context().run, helping, work, lambda: is_over)
        for _ in range(min(thread_count(), len(pieces)) - 1)
    ]
    try:
        work()
        # The caller works too and never waits for a thread to start, so nested maps cannot hang.
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except BaseException:
        is_over = True
        wait([helper for helper in helpers if not helper.cancel()])
        raise
    return outcomes


def split(size: int, most: int, multiple: int = 1) -> list[slice]:
    """Cut `range(size)` into even spans of about `most` or fewer, starting at multiples.

    The number of spans is a power of two, which shares out evenly among the usual core counts.
    """
    if size <= most:
        return [slice(0, size)]
    count = 1 << (-(-size // most) - 1).bit_length()
    length = -(-size // (count * multiple)) * multiple
    return [slice(start, stop) for start, stop in pairwise([*range(0, size, length), size])]
