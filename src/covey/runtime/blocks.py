"""Blocks of rows that stay where they are, while an iterative algorithm sends steps to them."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, Protocol, TypeVar

from covey.runtime.threads import map_threads

Block = TypeVar("Block")
Block_co = TypeVar("Block_co", covariant=True)
Outcome = TypeVar("Outcome")


class Blocks(Protocol[Block_co]):
    """All that an iterative algorithm knows of its data.

    A step is a plain function of one block and small arguments. It may update the block's own
    state, and returns something small, such as statistics that add up. So the blocks may as well
    be on other machines.
    """

    def map(self, step: Callable[..., Outcome], *args: Any) -> list[Outcome]:
        """Return `step(block, *args)` for every block, in order."""

    def call(self, index: int, step: Callable[..., Outcome], *args: Any) -> Outcome:
        """Return `step(block, *args)` for one block."""


class LocalBlocks(Generic[Block]):
    """Blocks in this process's memory, served by the thread pool."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks

    def map(self, step: Callable[..., Outcome], *args: Any) -> list[Outcome]:
        if len(self._blocks) == 1:
            return [step(self._blocks[0], *args)]
        return map_threads(step, self._blocks, *args)

    def call(self, index: int, step: Callable[..., Outcome], *args: Any) -> Outcome:
        return step(self._blocks[index], *args)
