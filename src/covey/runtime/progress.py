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
_is_unwanted: ContextVar[Callable[[], object] | None] = ContextVar("unwanted", default=None)


class _Abandoned(BaseException):
    """Ends a thread's share of some work whose caller has stopped."""


def heed() -> None:
    """Stop here if this thread works for another that has failed or been interrupted."""
    if (is_unwanted := _is_unwanted.get()) and is_unwanted():
        raise _Abandoned


def helping(work: Callable[[], None], is_unwanted: Callable[[], object]) -> None:
    """Do `work` for another thread, in a copy of its context, and with no listener."""
    _listener.set(None)
    _is_unwanted.set(is_unwanted)
    work()


def announce(task: str, done: int = 0, total: int | None = None) -> None:
    """Tell the listener, if there is one, where the work stands."""
    heed()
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
