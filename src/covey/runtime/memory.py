"""How much more memory this process may take, container limits included."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from covey.errors import CoveyError

# Less than the interpreter and its libraries take, so not worth asking the system about.
_ALWAYS_FITS = 50_000_000


class _Controller(NamedTuple):
    """Where a version of Linux's control groups is mounted, and what it calls things."""

    mount: str
    limit: str
    usage: str
    reclaimable: tuple[str, ...]


# By the name that /proc/self/cgroup gives the controller: none in version 2.
_CONTROLLERS = {
    "": _Controller(
        "sys/fs/cgroup", "memory.max", "memory.current", ("active_file", "inactive_file")
    ),
    "memory": _Controller(
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def available_memory(root: Path = Path("/")) -> float:
    """The bytes left under the tightest limit, or infinity where the system does not tell."""
    return max(0, min([_left_in_machine(root), *_left_in_groups(root)]))


def check_memory(needed: float, job: str, advice: str | Callable[[float], str]) -> None:
    """Refuse a `job` that would need more bytes than are free. `advice` may depend on those."""
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise CoveyError(
            f"{job} needs about {needed / 1e9:,.2f} GB of memory, and {available / 1e9:,.2f} GB "
            f"is free. {advice(available) if callable(advice) else advice}"
        )


def _left_in_machine(root: Path) -> float:
    with suppress(OSError, KeyError):
        return _figures(root / "proc/meminfo")["MemAvailable:"] * 1024
    with suppress(AttributeError, OSError, ValueError):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return math.inf


def _left_in_groups(root: Path) -> Iterator[int]:
    """What is left in this process's control group, and in each group around it."""
    memberships = []
    with suppress(OSError):
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    for membership in memberships:
        _, name, path = membership.split(":", 2)
        if controller := _CONTROLLERS.get(name):
            group = Path(path.lstrip("/"))
            for level in (group, *group.parents):
                # A container sees only its own levels, and a level with no limit reads "max".
                with suppress(OSError, ValueError):
                    yield _left_in(root / controller.mount / level, controller)


def _left_in(folder: Path, controller: _Controller) -> int:
    limit = int((folder / controller.limit).read_text())
    usage = int((folder / controller.usage).read_text())
    figures = _figures(folder / "memory.stat")
    return limit - usage + sum(figures.get(name, 0) for name in controller.reclaimable)


def _figures(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}
