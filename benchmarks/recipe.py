"""The textbook recipe: scale, run k-means for k from 2 to 10, and keep the best silhouette."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler


def scaled(frame: pd.DataFrame) -> np.ndarray:
    """Standard scores with blanks at the mean, beside the categories' indicators."""
    numbers = frame.select_dtypes("number")
    parts = [StandardScaler().fit_transform(numbers.fillna(numbers.mean()))] if numbers.size else []
    if (others := frame.drop(columns=numbers.columns)).size:
        parts.append(pd.get_dummies(others.astype(str)).to_numpy(float))
    return np.hstack(parts)


def recipe(X: np.ndarray) -> np.ndarray:
    found = (KMeans(k, random_state=0).fit_predict(X) for k in range(2, 11))
    return max(found, key=lambda labels: silhouette_score(X, labels))
