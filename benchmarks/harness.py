"""Runs each contender in a process of its own, in turn, and compares time, memory and answers."""

import multiprocessing
import os
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

# Quick work is repeated for this long, and its median time is taken.
REPEAT_SECONDS = 1.0


@dataclass(frozen=True)
class Case:
    """One piece of work.

    `contenders` maps names to functions of `data()`, and includes "covey". Each imports its own
    library. `warm_up` cuts the data down for an untimed first call. `check(ours, theirs, peer)`
    says whether two answers agree, and how closely. covey should be `goal` times as fast as the
    fastest peer that agrees.
    """

    name: str
    goal: float
    data: Callable[[], Any]
    warm_up: Callable[[Any], Any]
    contenders: dict[str, Callable[[Any], Any]]
    check: Callable[[Any, Any, str], tuple[bool, str]]


class Run(NamedTuple):
    """`megabytes` is how far the first full call raised the process's peak, where Linux tells."""

    seconds: float
    megabytes: float
    answer: Any


def cases_of(suite: str) -> list[Case]:
    return import_module(f"benchmarks.{suite}").CASES


def compare(suite: str, index: int, patience: float, peers: list[str] | None) -> bool:
    """Print one case's table. Return False if covey failed, or every peer that finished differs."""
    case = cases_of(suite)[index]
    print(f"\n{case.name}", flush=True)
    ours = _in_process(suite, index, "covey", patience)
    print(_line("covey", ours), flush=True)
    if isinstance(ours, str):
        return False
    times, finished = [], False
    for peer in case.contenders:
        if peer == "covey" or (peers is not None and peer not in peers):
            continue
        theirs = _in_process(suite, index, peer, patience)
        line = _line(peer, theirs)
        if isinstance(theirs, Run):
            finished = True
            agrees, closeness = case.check(ours.answer, theirs.answer, peer)
            line += f" {theirs.seconds / ours.seconds:7.1f}x  "
            line += f"{'agrees' if agrees else 'DIFFERS'}: {closeness}"
            if agrees:
                times.append(theirs.seconds)
        print(line, flush=True)
    if times:
        ratio = min(times) / ours.seconds
        verdict = "met" if ratio >= case.goal else "SHORT"
        print(f"  {ratio:.1f}x the fastest peer that agrees; goal {case.goal:g}x: {verdict}")
    return bool(times) or not finished


def _line(name: str, run: Run | str) -> str:
    if isinstance(run, str):
        return f"  {name:<22}{run}"
    shown = f"{run.seconds:.2f} s " if run.seconds >= 1 else f"{run.seconds * 1000:.2f} ms"
    return f"  {name:<22}{shown:>11} {run.megabytes:7.0f} MB"


def _in_process(suite: str, index: int, name: str, patience: float) -> Run | str:
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_report, args=(sender, suite, index, name))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(patience) else f"stopped after {patience:g} s"
    except EOFError:
        return "failed"
    finally:
        process.kill()
        process.join()


def _report(sender: Any, suite: str, index: int, name: str) -> None:
    warnings.simplefilter("ignore")
    case = cases_of(suite)[index]
    if sys.platform == "linux":
        # Some peers would hold every pair of rows. They fail here, before the machine does.
        import resource

        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    try:
        sender.send(_measure(case, case.contenders[name]))
    except (ModuleNotFoundError, FileNotFoundError, MemoryError) as error:
        sender.send(f"skipped: {type(error).__name__} {error}"[:70])


def _measure(case: Case, contender: Callable[[Any], Any]) -> Run:
    data = case.data()
    contender(case.warm_up(data))
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _peak_megabytes()
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS:
        start = time.perf_counter()
        answer = contender(data)
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            megabytes = _peak_megabytes() - before
    return Run(statistics.median(times), megabytes, answer)


def _peak_megabytes() -> float:
    try:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    except OSError:
        return float("nan")
