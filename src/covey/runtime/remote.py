"""The blocks of a Dask array, which stay on the workers while an algorithm sends steps to them.

Each worker has one actor, since a step may change its block and Dask's ordinary tasks must not.
"""

import pickle
import weakref
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from covey.errors import CoveyError
from covey.runtime.gate import Floats, admit
from covey.runtime.threads import map_threads, thread_limit

Block = TypeVar("Block")
Made = TypeVar("Made")
Outcome = TypeVar("Outcome")

# Seconds between looks at whether a worker that has not answered is still there.
_PATIENCE = 2.0


class Chunk(NamedTuple):
    """Rows that have passed the gate, their weights if any, and the number of the first."""

    rows: Floats
    weights: Floats | None
    first: int


class _Holder:
    """A worker's blocks: its chunks, and then each layer of blocks that was made from them."""

    def __init__(self, blocks: list[tuple[Any, Floats | None, int, int]], threads: int) -> None:
        self._threads = threads
        self._layers = {"": self._map(_admitted, blocks, ())}

    def run(self, message: bytes) -> bytes:
        layer, place, step, args = pickle.loads(message)
        blocks = self._layers[layer]
        return _packed(self._map(step, blocks if place is None else [blocks[place]], args))

    def make(self, message: bytes) -> bytes:
        layer, step, args = pickle.loads(message)
        self._layers.pop(step.__qualname__, None)
        self._layers[step.__qualname__] = self._map(step, self._layers[layer], args)
        return b""

    def _map(self, step: Callable[..., Any], blocks: Sequence[Any], args: Any) -> list[Any]:
        with thread_limit(self._threads):
            return map_threads(step, blocks, *args)


def _admitted(block: tuple[Any, Floats | None, int, int]) -> Chunk:
    rows, weights, first, number = block
    if not isinstance(rows, np.ndarray):
        raise CoveyError(f"The blocks of X are of type {type(rows).__name__}. Make them dense.")
    return Chunk(np.asarray(admit(rows, f"block {number} of X")), weights, first)


class _Seat(NamedTuple):
    """A worker, its actor, and the places among all the blocks of those that it holds."""

    address: str
    actor: Any
    places: list[int]


class _Seats(list[_Seat]):
    """The actors go when this does. Dask's own references would keep them until a collection."""


def _dismiss(client: Any, actors: Sequence[Any]) -> None:
    if client.status == "running":
        client.cancel(actors)


class RemoteBlocks(Generic[Block]):
    """`Blocks` on a cluster. A `map` is one message to each worker, and one back."""

    def __init__(self, client: Any, seats: Sequence[_Seat], layer: str = "") -> None:
        self._client, self._seats, self._layer = client, seats, layer

    def map(self, step: Callable[..., Outcome], *args: Any) -> list[Outcome]:
        answers = self._send(self._seats, "run", (self._layer, None, step, args))
        outcomes: dict[int, Outcome] = {}
        for seat, answer in zip(self._seats, answers, strict=True):
            outcomes.update(zip(seat.places, pickle.loads(answer), strict=True))
        return [outcomes[place] for place in range(len(outcomes))]

    def call(self, index: int, step: Callable[..., Outcome], *args: Any) -> Outcome:
        seat = next(seat for seat in self._seats if index in seat.places)
        (answer,) = self._send([seat], "run", (self._layer, seat.places.index(index), step, args))
        return pickle.loads(answer)[0]

    def made(self, make: Callable[..., Made], *args: Any) -> "RemoteBlocks[Made]":
        """New blocks, from `make(block, *args)`. They replace any that `make` made before."""
        self._send(self._seats, "make", (self._layer, make, args))
        return RemoteBlocks(self._client, self._seats, make.__qualname__)

    def _send(self, seats: Sequence[_Seat], method: str, message: Any) -> list[bytes]:
        packed = _packed(message)
        try:
            asked = [getattr(seat.actor, method)(packed) for seat in seats]
        except RuntimeError as error:
            raise _lost() from error
        return [self._answer(seat, future) for seat, future in zip(seats, asked, strict=True)]

    def _answer(self, seat: _Seat, future: Any) -> bytes:
        while True:
            try:
                return future.result(_PATIENCE)
            except TimeoutError:
                if seat.address not in self._client.nthreads():
                    raise _lost() from None
            except OSError as error:
                raise _lost() from error


def _lost() -> CoveyError:
    return CoveyError("A worker was lost, and with it the state of the fit. Fit again.")


def _packed(value: Any) -> bytes:
    # This protocol keeps arrays read-only or not, on which kernels' compiled forms depend.
    return pickle.dumps(value, 5)


def chunks_on(client: Any, X: Any, weights: Any = None) -> RemoteBlocks[Chunk]:
    """The blocks of `X` that have rows. It is persisted, and `weights` has the same row blocks."""
    from distributed import futures_of, wait

    sizes, blocks = X.chunks[0], sorted(futures_of(X), key=lambda future: future.key[1])
    shares = [None] * len(sizes) if weights is None else client.compute(list(weights.to_delayed()))
    wait(blocks)
    filled = [at for at, size in enumerate(sizes) if size]
    holders, firsts = client.who_has(blocks), [0, *accumulate(sizes)]
    places: dict[str, list[int]] = {}
    for place, at in enumerate(filled):
        if not holders[blocks[at].key]:
            blocks[at].result()  # It failed, and this raises its error.
        places.setdefault(min(holders[blocks[at].key]), []).append(place)
    threads = client.nthreads()
    actors = [
        client.submit(
            _Holder,
            [(blocks[at], shares[at], firsts[at], at) for at in (filled[place] for place in own)],
            threads[address],
            workers=[address],
            actor=True,
            pure=False,
        )
        for address, own in places.items()
    ]
    seats = _Seats(map(_Seat, places, (actor.result() for actor in actors), places.values()))
    weakref.finalize(seats, _dismiss, client, actors)
    return RemoteBlocks(client, seats)
