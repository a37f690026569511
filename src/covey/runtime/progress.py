"""Long work says what it is doing; whoever is listening decides how to show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Progress(NamedTuple):
    """`done` steps of `task` are finished, out of `total` if that is known."""

    task: str
    done: int
    total: int | None


Listener = Callable[[Progress], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def announce(task: str, done: int = 0, total: int | None = None) -> None:
    """Tell the listener, if there is one, where the work stands."""
    if listener := _listener.get():
        listener(Progress(task, done, total))


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of the work inside to `listener`, or with None to nobody."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
