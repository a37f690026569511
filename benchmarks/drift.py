"""How often drift is reported when there is none, and when there is.

Run `python -m benchmarks.drift`. Every model is fitted on a table drawn afresh, so the rates cover
the chance in the old rows as well as in the new.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import covey

Columns = dict[str, Any]


@dataclass(frozen=True)
class Groups:
    """Groups of unit spread, whose rows pass through `form` to become a table."""

    centres: np.ndarray
    shares: np.ndarray
    spreads: np.ndarray
    form: str = "normal"

    @classmethod
    def of(cls, k: int, d: int, gap: float, rng: np.random.Generator, form="normal") -> "Groups":
        """The nearest two are `gap` apart, and the first has 30% of the rows if k is under 10."""
        draws = rng.normal(size=(20, k, d))
        gaps = np.linalg.norm(draws[:, :, None] - draws[:, None], axis=3) + 1e9 * np.eye(k)
        best = gaps.min(axis=(1, 2)).argmax()
        groups = cls(draws[best] * gap / gaps[best].min(), np.full(k, 1 / k), np.ones(k), form)
        return groups.with_share(0.3) if 1 < k < 10 else groups

    def with_share(self, share: float) -> "Groups":
        rest = self.shares[1:] * (1 - share) / self.shares[1:].sum()
        return replace(self, shares=np.append(share, rest))

    def moved(self, step: np.ndarray) -> "Groups":
        return replace(self, centres=np.vstack([self.centres[0] + step, self.centres[1:]]))

    def joined_by(self, centre: np.ndarray, spread: float = 1.0) -> "Groups":
        centres, shares = np.vstack([self.centres, centre]), np.append(0.95 * self.shares, 0.05)
        return Groups(centres, shares, np.append(self.spreads, spread), self.form)

    def draw(self, n: int, rng: np.random.Generator) -> Columns:
        labels, d = rng.choice(len(self.shares), n, p=self.shares), self.centres.shape[1]
        noise = rng.standard_t(2, (n, d)) if self.form == "heavy" else rng.normal(size=(n, d))
        if self.form == "correlated":
            noise = 0.4 * noise + 0.9 * rng.normal(size=(n, 1))
        X = (self.centres[labels] + noise * self.spreads[labels, None]).T
        return {f"x{j}": _column(self.form, j, x, rng) for j, x in enumerate(X)}


def _column(form: str, place: int, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if form == "mixed":
        form = ("skewed", "categories", "blanks", "zeros", "ratings", "many levels")[place % 6]
    match form:
        case "skewed":
            return np.exp(x)
        case "categories":
            return np.array(["north", "east", "south", "west"])[np.digitize(x, [-1.5, 0, 1.5])]
        case "many levels":
            return np.array([f"shop {i}" for i in range(80)])[rng.zipf(1.3, len(x)) % 80]
        case "ratings":
            return np.clip(np.rint(3 + x / 2), 1, 5)
        case "zeros":
            return np.maximum(x - 1, 0) ** 2
        case "blanks":
            return np.where(rng.random(len(x)) < 0.15, np.nan, x)
    return x


# The true groups, their columns, gap and form, and the k that is asked for.
STEADY = {
    "3 groups, 4 columns": (3, 4, 6, "normal", None),
    "10 groups, 20 columns": (10, 20, 7, "normal", 10),
    "overlapping": (4, 5, 2.5, "normal", 4),
    "correlated": (3, 12, 5, "correlated", None),
    "skewed": (3, 5, 4, "skewed", None),
    "heavy tails": (3, 5, 7, "heavy", None),
    "categories": (3, 8, 5, "categories", None),
    "mixed, with blanks": (3, 12, 6, "mixed", None),
    "100 columns": (3, 100, 7, "normal", None),
    "continuum, 1 column": (1, 1, 0, "normal", 3),
    "continuum, 2 columns, k=25": (1, 2, 0, "normal", 25),
    "continuum, 20 columns, k=2": (1, 20, 0, "normal", 2),
    "continuum, 20 columns, k=8": (1, 20, 0, "normal", 8),
    "continuum, k=1": (1, 5, 0, "skewed", 1),
}
OLD_ROWS, NEW_ROWS = (50, 300, 2_000), (1, 20, 300, 2_000, 30_000)
CHANGING = ((3, 2, 6), (3, 5, 6), (4, 5, 3), (3, 20, 6), (10, 5, 6), (10, 20, 7))


def _watcher(table: Columns, k: int | None, algorithm: str) -> Callable[[Columns], Any]:
    model = covey.cluster(table, k=k, algorithm=algorithm).model
    return lambda rows: model.assign(rows).drift


def false_alarms(
    name: str, old_rows: int, sizes: tuple[int, ...], runs: int, algorithm: str
) -> Any:
    """For each size of batch, the share of runs with an alarm."""
    *shape, form, k = STEADY[name]
    alarms = []
    for run in range(runs):
        rng = np.random.default_rng([run, old_rows, *name.encode()])
        groups = Groups.of(*shape, rng, form)
        drift_of = _watcher(groups.draw(old_rows, rng), k, algorithm)
        alarms.append([drift_of(groups.draw(n, rng)).detected for n in sizes])
    return np.mean(alarms, axis=0)


def _changes(groups: Groups, rng: np.random.Generator) -> Iterator[tuple[str, str, Groups]]:
    """Each change's name, the kind of finding that would explain it, and the changed groups."""
    centres, d = groups.centres, groups.centres.shape[1]

    def direction() -> np.ndarray:
        step = rng.normal(size=d)
        return step / np.linalg.norm(step)

    def clear_of_all(distance: float) -> np.ndarray:
        places = centres[0] + distance * np.array([direction() for _ in range(20)])
        return places[np.linalg.norm(places[:, None] - centres, axis=2).min(axis=1).argmax()]

    if groups.shares[0] == 0.3:
        yield "30% to 20%", "share", groups.with_share(0.2)
    yield "0.5 sd, one column", "moved", groups.moved(0.5 * np.eye(d)[rng.integers(d)])
    yield "0.5 sd, oblique", "moved", groups.moved(0.5 * direction())
    yield "0.5 sd, every column", "moved", groups.moved(0.5 * rng.choice([-1, 1], d))
    yield "new, 12 sd out", "new group", groups.joined_by(clear_of_all(12))
    yield "new, 4 sd out", "new group", groups.joined_by(clear_of_all(4))
    yield "new, tight, 1.5 sd out", "new group", groups.joined_by(clear_of_all(1.5), 0.2)


def power(shape: tuple[int, int, float], runs: int, algorithm: str) -> dict[str, Any]:
    """For each change, how often it is detected, rightly named, and called a new group."""
    outcomes: dict[str, list[tuple[bool, ...]]] = {}
    for run in range(runs):
        rng = np.random.default_rng([run, *shape])
        groups = Groups.of(*shape, rng)
        for old in (groups, groups.with_share(0.3)) if shape[0] >= 10 else (groups,):
            drift_of = _watcher(old.draw(2_000, rng), shape[0], algorithm)
            for name, kind, changed in _changes(old, rng):
                drift = drift_of(changed.draw(2_000, rng))
                named = any(finding.kind == kind for finding in drift.findings)
                outcomes.setdefault(name, []).append((drift.detected, named, any(drift.new_groups)))
                if old is not groups:
                    break
    return {name: np.mean(found, axis=0) for name, found in outcomes.items()}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.drift", description=__doc__)
    parser.add_argument("parts", nargs="*", default=["alarms", "power"], help="alarms, power")
    parser.add_argument("--runs", type=int, default=20, help="models fitted for each line")
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--match", default="", help="only steady tables whose name contains this")
    parser.add_argument("--old", type=int, nargs="+", default=OLD_ROWS, help="rows to fit on")
    parser.add_argument("--new", type=int, nargs="+", default=NEW_ROWS, help="rows in a batch")
    options = parser.parse_args()
    if "alarms" in options.parts:
        print(f"{'False alarms':30}{'old rows':>9}", *(f"{n:9,}" for n in options.new))
        lines = []
        for name in (name for name in STEADY if options.match in name):
            for old in options.old:
                lines.append(false_alarms(name, old, options.new, options.runs, options.algorithm))
                print(f"{name:30}{old:9,}", *(f"{rate:9.0%}" for rate in lines[-1]), flush=True)
        print(f"{'All':39}", *(f"{rate:9.1%}" for rate in np.mean(lines, axis=0)))
    for shape in CHANGING if "power" in options.parts else ():
        title = "{} groups, {} columns, {} sd apart".format(*shape)
        print(f"\n{title:39}  detected     named   a group")
        for name, rates in power(shape, options.runs, options.algorithm).items():
            print(f"{name:39}", *(f"{rate:9.0%}" for rate in rates), flush=True)


if __name__ == "__main__":
    main()
