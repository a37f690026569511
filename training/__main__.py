"""Generates problems, fits the ranker to them, and writes it into the package."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from rich.progress import track

from covey.runtime.threads import thread_count, thread_limit
from covey.workflow.choose.ranker import WEIGHTS
from training.examples import Example, example_of, generated
from training.fitting import fit_ranker

_PROBLEMS = 7200

# Every seventh problem is kept aside, to measure on. The families' turns never fall in with that.
_ASIDE = 7

# A problem that no candidate comes this near to solving teaches nothing.
_SOLVABLE = 0.35


def _example(seed: int) -> Example:
    data, truth = generated(seed)
    with thread_limit(1):
        return example_of(data, [truth])


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("--problems", type=int, default=_PROBLEMS)
    parser.add_argument("--output", type=Path, default=Path(str(WEIGHTS)))
    options = parser.parse_args()

    with ProcessPoolExecutor(thread_count(), multiprocessing.get_context("spawn")) as pool:
        made = pool.map(_example, range(options.problems))
        examples = list(track(made, "Searching generated problems", options.problems))
    solvable = {seed: one for seed, one in enumerate(examples) if one.aris.max() > _SOLVABLE}
    ranker = fit_ranker([one for seed, one in solvable.items() if seed % _ASIDE])
    with options.output.open("wb") as file:
        np.savez_compressed(file, **ranker.arrays())

    aside = [one for seed, one in solvable.items() if not seed % _ASIDE]
    chosen = np.mean([one.aris[ranker(one.features, one.agreement).odds.argmax()] for one in aside])
    best = np.mean([one.aris.max() for one in aside])
    print(
        f"Mean ARI on {len(aside)} problems kept aside: {chosen:.3f}; best candidates: {best:.3f}"
    )


if __name__ == "__main__":
    main()
