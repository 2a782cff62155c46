"""The stopping test, against its authors' own package and against chance."""

import numpy as np
import pytest
from buscarpy import calculate_h0
from hypothesis import given
from hypothesis import strategies as st

from citewalk.review.stopping import stopping_test


def after(labels, pool):
    labels = np.array(labels, bool)
    unread = pool - np.arange(len(labels))
    return stopping_test(labels, unread, found=int(labels.sum()), left=pool - len(labels))


def thinning_out(seed, read, first_share):
    """Labels as a good order gives them: relevant papers grow rare."""
    shares = first_share * np.exp(-8 * np.arange(read) / read)
    return np.random.default_rng(seed).random(read) < shares


screenings = st.builds(thinning_out, st.integers(0, 999), st.integers(1, 1500), st.floats(0, 1))


@given(screenings, st.integers(20, 3000))
def test_p_is_that_of_buscarpy(labels, left):
    pool = len(labels) + left
    expected = calculate_h0(labels.astype(int), pool)
    assert after(labels, pool).p == pytest.approx(expected, abs=1e-8)


@given(screenings, st.integers(1, 3000))
def test_exactly_as_many_more_irrelevant_papers_are_needed_as_it_says(labels, left):
    pool = len(labels) + left
    test = after(labels, pool)
    assert test.can_stop == (test.p < 0.05) == (test.more_needed == 0)
    assert after([*labels, *[False] * test.more_needed], pool).can_stop
    if test.more_needed:
        assert not after([*labels, *[False] * (test.more_needed - 1)], pool).can_stop


def test_a_very_large_review_stops_no_sooner_than_buscarpy_would_and_hardly_later():
    labels = thinning_out(0, 16_000, 0.9)
    assert labels.sum() > 1500
    expected = calculate_h0(labels.astype(int), 50_000)
    assert 0.001 < expected - 1e-8 <= after(labels, 50_000).p < 1.2 * expected


def test_it_says_what_it_speaks_of():
    assert after([], 100).more_needed in (95, 96)  # one relevant paper could be anywhere
    for test in (after([], 100), after([True] * 40 + [False] * 50, 100), after([True], 1)):
        assert "pool, not of the literature" in test.summary
    assert "You can stop" in after([True] * 40 + [False] * 50, 100).summary
    assert after([True], 1).can_stop


def test_papers_that_left_the_pool_unsampled_do_not_make_the_sample_look_larger():
    relevant = np.array([True] * 10 + [False] * 100)
    test = stopping_test(relevant, 1000 - np.arange(110), found=10, left=5)
    assert test.p == pytest.approx(890 / 990)
    assert test.more_needed == 5
