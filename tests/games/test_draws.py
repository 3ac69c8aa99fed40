import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare, kstest

from games.draws import SEED_LIMIT, Draws
from games.errors import InputError

GROUPS, SEATS = 2000, 10


def drawn(seed=0, session=1, first_group=1, purpose="move", game=0, period=1):
    draws = Draws(seed, np.full(GROUPS, session), np.arange(GROUPS) + first_group)
    return draws.uniform(purpose, SEATS, game, period)


def assert_independent(first, second):
    """Pairs fill a 10 by 10 grid evenly."""
    counts = np.histogram2d(first.ravel(), second.ravel(), 10, [[0, 1], [0, 1]])[0]
    assert chisquare(counts.ravel()).pvalue > 0.001


def test_draws_are_uniform_and_all_differ():
    draws = drawn().ravel()
    assert 0 < draws.min() < draws.max() < 1 and len(set(draws)) == len(draws)
    assert kstest(draws, "uniform").pvalue > 0.001


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"session": 2},
        {"first_group": 2},
        {"purpose": "type"},
        {"game": 1},
        {"period": 2},
    ],
)
def test_neighbouring_keys_give_independent_draws(change):
    assert_independent(drawn(), drawn(**change))


def test_seats_are_independent():
    assert_independent(drawn()[:, 0::2], drawn()[:, 1::2])


def test_no_two_seeds_sessions_and_groups_share_draws():
    sessions, groups = np.indices((30, 30)).reshape(2, -1) + 1
    draws = [Draws(seed, sessions, groups).uniform("move", 1) for seed in range(30)]
    assert len(np.unique(draws)) == 30**3


@given(st.integers(0, SEED_LIMIT - 1), st.lists(st.integers(1, 10**7), min_size=2, max_size=6))
def test_a_draw_depends_on_its_key_and_not_on_its_batch(seed, numbers):
    sessions, groups = np.array(numbers), np.array(numbers[::-1])
    together = Draws(seed, sessions, groups).uniform("move", 9, 2, 3)
    alone = Draws(seed, sessions[-1:], groups[-1:]).uniform("move", 4, 2, 3)
    assert (together[-1:, :4] == alone).all()


def test_every_order_is_as_likely():
    orders = Draws(0, np.ones(6000, int), np.arange(6000)).order("matching", 4)
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24 and chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("seed", [-1, SEED_LIMIT])
def test_a_seed_out_of_range_is_refused(seed):
    with pytest.raises(InputError, match="seed"):
        drawn(seed)
