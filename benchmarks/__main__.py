"""The benchmark command."""

import argparse
import sys
from importlib import import_module

from benchmarks import startup
from benchmarks.harness import cases_of, compare

SUITES = [
    "kmeans",
    "linkage",
    "dbscan",
    "hdbscan",
    "spanning_tree",
    "tables",
    "workflow",
    "many_rows",
    "mixture",
    "silhouette",
    "agreement",
    "embeddings",
    "assign",
]


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description="Time covey and its peers."
    )
    everything = ["startup", "breadth", "interrupts", *SUITES]
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(everything)}; default all")
    parser.add_argument("--match", default="", help="only cases whose name contains this")
    parser.add_argument("--peers", nargs="*", help="only these peers")
    parser.add_argument("--patience", type=float, default=600, help="seconds allowed a contender")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(everything):
        parser.error(f"no such suite: {', '.join(unknown)}")

    confirmed = True
    for suite in options.suites or everything:
        if suite == "startup":
            startup.report()
            continue
        if suite == "interrupts":
            import_module("benchmarks.interrupts").report(options.match)
            continue
        if suite == "breadth":
            # The other suites' processes import this module, and must not load the peers.
            confirmed &= import_module("benchmarks.breadth").report(options.match)
            continue
        for index, case in enumerate(cases_of(suite)):
            if options.match in case.name:
                confirmed &= compare(suite, index, options.patience, options.peers)
    return 0 if confirmed else 1


if __name__ == "__main__":
    sys.exit(main())
