"""Keeps NumPy's matrix products on the calling thread.

Their own threads would fight covey's pool for the cores, and change the last bits of a sum.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import numpy  # noqa: F401  (the controller finds only libraries that are loaded)
from threadpoolctl import ThreadpoolController


class _Serial:
    """The limit is process-wide, so the first caller sets it and the last one lifts it."""

    def __init__(self) -> None:
        self._controller = ThreadpoolController().select(user_api="blas")
        self._lock = Lock()
        self._callers = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._callers:
                self._limit = self._controller.limit(limits=1)
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if not self._callers:
                    self._limit.restore_original_limits()


serial_products = _Serial()
