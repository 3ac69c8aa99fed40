import numpy as np

from analysis.comparison.paired import clustered_test


def test_a_steady_difference_that_is_only_the_searchs_noise_is_not_significant():
    noise = np.random.default_rng(0).normal(2e-5, 1e-5, size=60)
    assert clustered_test(noise, np.repeat(np.arange(6), 10)) == (0, 1)
