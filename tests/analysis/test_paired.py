import numpy as np

import analysis
from analysis.comparison.paired import clustered_test


def test_a_steady_difference_that_is_only_the_searchs_noise_is_not_significant():
    noise = np.random.default_rng(0).normal(2e-5, 1e-5, size=60)
    assert clustered_test(noise, np.repeat(np.arange(6), 10)) == (0, 1)


def test_no_test_is_claimed_with_one_subject_held_out():
    rows = analysis.pilot("mixed_4x4", seed=1).decisions
    result = analysis.compare(rows, ["cournot", "nash"], design="mixed_4x4")
    assert "no test is possible" in result.verdict
    assert "40 and 40 decisions" in result.method
