"""The workers of a Dask cluster, which take pieces of a job. Nothing else in covey connects."""

import io
import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from typing import Any, TypeVar

from covey.errors import CoveyError
from covey.runtime.extras import require
from covey.runtime.progress import announce
from covey.runtime.threads import thread_count, thread_limit

Outcome = TypeVar("Outcome")

LOCAL = "local"

# Seconds. A scheduler that is up answers at once, while workers may still be starting.
_SCHEDULER_PATIENCE, _WORKER_PATIENCE = 10, 120


class Workers:
    """Runs steps that may be repeated, as Dask does with those of a worker that is lost.

    Arguments and outcomes travel as bytes, so that a step never changes what a repeat would see.
    """

    def __init__(self, client: Any) -> None:
        self._client = client

    def map(
        self, task: str, step: Callable[..., Outcome], pieces: Sequence[Any], *args: Any
    ) -> list[Outcome]:
        """Return `step(piece, *args)` for each piece, in order. `task` is what to announce."""
        from distributed import as_completed

        with _reporting():
            futures = self._submit(step, pieces, args)
            _follow(task, as_completed(futures, loop=self._client.loop), len(pieces))
            return list(map(pickle.loads, self._client.gather(futures)))

    def fold(
        self, task: str, step: Callable[..., Outcome], pieces: Sequence[Any], *args: Any
    ) -> Outcome:
        """The same outcomes, joined in order on the workers by their own method `merge`."""
        from distributed import as_completed

        with _reporting():
            level = self._submit(step, pieces, args)
            finishing = as_completed(level, loop=self._client.loop)
            while len(level) > 1:
                # Merging comes before further pieces, so that outcomes do not pile up.
                merged = self._client.map(_merged, level[::2], level[1::2], priority=1)
                level = merged + level[2 * len(merged) :]
            _follow(task, finishing, len(pieces))
            return pickle.loads(level[0].result())

    def _submit(self, step: Callable[..., Any], pieces: Sequence[Any], args: Any) -> list[Any]:
        # As a task's result, it is stored once, and is made again if its worker is lost.
        job = self._client.submit(bytes, _packed((step, args)), pure=False)
        return self._client.map(_run, list(map(_packed, pieces)), job=job, pure=False)


@contextmanager
def connected(scheduler: str | None) -> Iterator[Workers | None]:
    """The workers of the scheduler at this address, or for "local" of a cluster on loopback."""
    if scheduler is None:
        yield None
        return
    require("dask", "distributed", "--scheduler")
    with ExitStack() as stack:
        announce("Waiting for the workers")
        address = stack.enter_context(local_cluster()) if scheduler == LOCAL else scheduler
        client = stack.enter_context(_client_of(address))
        try:
            client.wait_for_workers(1, _WORKER_PATIENCE)
        except TimeoutError:
            raise CoveyError(
                f"The scheduler at {scheduler} has no workers. Start some with "
                f'"dask worker {scheduler}".'
            ) from None
        check_workers(client, "version of covey", _covey_version)
        yield Workers(client)


def local_cluster() -> Any:
    """A process for each allowed core, none of which can be reached from another machine."""
    from distributed import LocalCluster

    return LocalCluster(
        host="127.0.0.1",
        n_workers=thread_count(),
        threads_per_worker=1,
        processes=True,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )


def check_workers(client: Any, what: str, find: Callable[[], Any]) -> None:
    """Refuse a cluster on which `find` gives something else than it does here."""
    for worker, found in client.run(find, on_error="return").items():
        if found != find():
            raise CoveyError(
                f"The {what} is {find()} here, but the worker at {worker} answers: {found}. Give "
                "this machine and every worker the same."
            )


def _covey_version() -> str:
    return version("covey")


def _client_of(address: Any) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=_SCHEDULER_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CoveyError(
            f"No Dask scheduler answers at {address} ({str(error) or 'timed out'}). Give an "
            f'address such as tcp://10.0.0.5:8786, or "{LOCAL}" to use this machine.'
        ) from None


@contextmanager
def _reporting() -> Iterator[None]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        yield
    except KilledWorker:
        raise CoveyError(
            "One piece of the table has ended every worker that tried it, most likely for want "
            "of memory. Give each worker thread 1 GB or more."
        ) from None
    except CancelledError:
        raise CoveyError("The scheduler was lost. Start it and the job again.") from None


def _follow(task: str, finishing: Any, total: int) -> None:
    announce(task, 0, total)
    for done, future in enumerate(finishing, 1):
        if future.status == "error":
            future.result()
        announce(task, done, total)


class _FieldPickler(pickle.Pickler):
    """Leaves out what records have cached, which may suit this processor alone."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) or not is_dataclass(value):
            return NotImplemented
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        return object.__new__, (type(value),), state


def _packed(value: Any) -> bytes:
    _FieldPickler(packed := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return packed.getvalue()


def _run(piece: bytes, job: bytes) -> bytes:
    step, args = pickle.loads(job)
    # The worker already runs a piece on each of its threads.
    with thread_limit(1):
        return _packed(step(pickle.loads(piece), *args))


def _merged(earlier: bytes, later: bytes) -> bytes:
    return _packed(pickle.loads(earlier).merge(pickle.loads(later)))
