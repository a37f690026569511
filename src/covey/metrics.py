"""Scores for clusterings, under scikit-learn's names."""

from covey.estimators.agreement import (
    CrossTable,
    adjusted_mutual_info_score,
    adjusted_rand_score,
    completeness_score,
    cross_table,
    fowlkes_mallows_score,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    normalized_mutual_info_score,
    v_measure_score,
)
from covey.estimators.compactness import (
    calinski_harabasz_score,
    davies_bouldin_score,
    dbcv_score,
    find_elbow,
    inertia_score,
)
from covey.estimators.labels import noise_share
from covey.estimators.silhouette import silhouette_samples, silhouette_score

__all__ = [
    "CrossTable",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "completeness_score",
    "cross_table",
    "davies_bouldin_score",
    "dbcv_score",
    "find_elbow",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "inertia_score",
    "noise_share",
    "normalized_mutual_info_score",
    "silhouette_samples",
    "silhouette_score",
    "v_measure_score",
]
