"""Tests of whether two models forecast the same decisions equally well."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from games.arrays import Floats, Ints

SAME = 1e-3  # scores this near differ only by where the search stopped
COLUMNS = [
    *("model", "rival", "loglik_difference", "vuong", "vuong_p"),
    *("hit_difference", "mcnemar", "mcnemar_p", "mcnemar_p_independent"),
]


def clustered_test(differences: Floats, clusters: Ints) -> tuple[float, float]:
    """t and its two-sided p for a mean of 0, if only the G clusters (from 0) are independent.

    t = sum_g D_g / sqrt(G / (G - 1) sum_g (D_g - n_g mean)^2), on G - 1 degrees of freedom, where
    D_g sums a cluster's n_g differences.
    """
    sums, sizes = np.bincount(clusters, differences), np.bincount(clusters)
    count = len(sums)
    if count < 2 or not np.isfinite(differences).all():
        return np.nan, np.nan
    if np.abs(differences).max() < SAME or abs(sums.sum()) < SAME:
        return 0.0, 1.0
    spread = ((sums - sizes * differences.mean()) ** 2).sum()
    if not spread > 1e-12:
        return np.nan, np.nan
    t = sums.sum() / np.sqrt(count / (count - 1) * spread)
    return float(t), float(2 * stdtr(count - 1, -abs(t)))


def independent_mcnemar(differences: Floats) -> float:
    """The textbook p, from (b - c)^2 / (b + c), which takes every decision to be independent."""
    discordant = (differences**2).sum()
    return float(2 * ndtr(-abs(differences.sum()) / np.sqrt(discordant))) if discordant else 1.0


def pairwise_tests(scores: Mapping[str, pd.DataFrame], clusters: Ints) -> pd.DataFrame:
    """A row for each pair. A positive difference or statistic favours `model` over `rival`."""
    rows = []
    for model, rival in combinations(scores, 2):
        gaps = scores[model] - scores[rival]
        logs, hits = gaps["log_probability"].to_numpy(), gaps["hit"].to_numpy()
        vuong = [logs.sum(), *clustered_test(logs, clusters)]
        mcnemar = [hits.mean(), *clustered_test(hits, clusters), independent_mcnemar(hits)]
        rows.append([model, rival, *vuong, *mcnemar])
    return pd.DataFrame(rows, columns=COLUMNS)
