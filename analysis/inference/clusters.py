"""The units that inference treats as independent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import stdtrit

from games.arrays import Floats, Ints

FEWEST = 5  # with fewer clusters, the spread between them says too little
FEWEST_PER_TREATMENT = 3
LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Clusters:
    unit: str  # "group" or "subject"
    of_subject: Ints  # -1 for a subject with no scored decision
    strata: Ints  # each cluster's treatment, in a pooled fit

    def __len__(self) -> int:
        return len(self.strata)

    @property
    def freedom(self) -> int:
        """G - 1, and one fewer for each further treatment."""
        return max(len(self) - len(np.unique(self.strata)), 1)

    @property
    def factor(self) -> float:
        """The small-sample factor on a variance: G / (G - 1)."""
        return len(self) / self.freedom

    def variance_of_sum(self, by_subject: Floats) -> Floats:
        """Of the rows' sums, from how the clusters of each treatment differ."""
        by_cluster, variance = self.sums(by_subject), np.zeros((len(by_subject),) * 2)
        for stratum in np.flatnonzero(np.bincount(self.strata) > 1):
            own = by_cluster[:, self.strata == stratum]
            variance += own.shape[1] * np.cov(own)  # which divides by G - 1
        return variance

    def sums(self, by_subject: Floats) -> Floats:
        """Add up [..., subject] to [..., cluster]."""
        flat = by_subject.reshape(-1, by_subject.shape[-1])
        return (self._members @ flat.T).T.reshape(*by_subject.shape[:-1], len(self))

    def resample(self, count: int, rng: np.random.Generator) -> Floats:
        """How often each cluster is drawn, [resample, cluster], keeping each treatment's size."""
        weights = np.empty((count, len(self)))
        for stratum in np.unique(self.strata):
            own = self.strata == stratum
            weights[:, own] = rng.multinomial(own.sum(), np.full(own.sum(), 1 / own.sum()), count)
        return weights

    @cached_property
    def _members(self) -> csr_array:
        subjects = np.flatnonzero(self.of_subject >= 0)
        entries = np.ones(len(subjects)), (self.of_subject[subjects], subjects)
        return csr_array(entries, shape=(len(self), len(self.of_subject)))


def clusters_of(subjects: pd.DataFrame) -> Clusters:
    """Groups, or subjects where groups are too few. Only those with scored decisions count."""
    scored = subjects[subjects["n"] > 0]
    scored = scored.assign(treatment=scored.get("treatment", ""))
    unit, codes = "group", scored.groupby(["treatment", "session", "group"], observed=True).ngroup()
    groups = codes.groupby(scored["treatment"]).nunique()
    if (groups - 1).sum() < FEWEST - 1 or groups.min() < FEWEST_PER_TREATMENT:
        unit, codes = "subject", pd.Series(np.arange(len(scored)), scored.index)
    strata = np.zeros(codes.max() + 1, int)
    strata[codes] = pd.factorize(scored["treatment"])[0]
    return Clusters(unit, codes.reindex(subjects.index, fill_value=-1).to_numpy(), strata)


def critical_value(freedom: float) -> float:
    """Of Student's t, for a two-sided interval."""
    return float(stdtrit(freedom, (1 + LEVEL) / 2))
