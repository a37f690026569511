"""The textbook recipe as an analyst's script: python -m benchmarks.recipe_script FILE FOLDER."""

import sys
from pathlib import Path

import pandas as pd
from matplotlib import pyplot
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

from benchmarks.recipe import scaled


def main(file: Path, folder: Path) -> None:
    frame = pd.read_csv(file)
    X = scaled(frame)
    fits = [KMeans(k, random_state=0).fit(X) for k in range(2, 11)]
    best = max(fits, key=lambda fit: silhouette_score(X, fit.labels_))
    frame.assign(cluster=best.labels_).to_csv(folder / "clusters.csv", index=False)
    pyplot.plot([fit.n_clusters for fit in fits], [fit.inertia_ for fit in fits], marker="o")
    pyplot.savefig(folder / "elbow.png")
    pyplot.figure()
    pyplot.scatter(*PCA(2).fit_transform(X).T, c=best.labels_)
    pyplot.savefig(folder / "map.png")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
