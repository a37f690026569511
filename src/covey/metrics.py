"""Scores for clusterings, under scikit-learn's names."""

from covey.estimators.agreement import adjusted_rand_score
from covey.estimators.silhouette import silhouette_samples, silhouette_score

__all__ = ["adjusted_rand_score", "silhouette_samples", "silhouette_score"]
