import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from aspecta.stats.paired import PairedAucs


@given(st.integers(0, 999))
def test_aucs_are_scikit_learns_with_ties(seed):
    rng = np.random.default_rng(seed)
    scores, positive = rng.integers(5, size=(2, 40)).astype(float), np.arange(40) < 10
    expected = [roc_auc_score(positive, own) for own in scores]
    assert PairedAucs.of(scores, positive, np.arange(40)).values == pytest.approx(expected)


def test_a_mean_gains_certainty_from_other_members_but_not_from_the_same_ones():
    rng, positive = np.random.default_rng(0), np.arange(400) < 200
    scores = rng.standard_normal((2, 400)) + positive

    def width(starts):
        parts = [PairedAucs.of(scores, positive, start + np.arange(400)) for start in starts]
        (_, low, high), _ = PairedAucs.mean(parts).difference(0, 1)
        return high - low

    assert width([0, 0, 0, 0]) == pytest.approx(width([0]), rel=0.02)
    assert width([0, 400, 800, 1200]) == pytest.approx(width([0]) / 2, rel=0.02)


def test_a_model_is_not_ahead_for_guessing_better_than_a_misled_one():
    rng, positive = np.random.default_rng(0), np.arange(400) < 200
    scores = np.stack([np.zeros(400), rng.standard_normal(400) - positive])
    (_, low, _), p = PairedAucs.of(scores, positive, np.arange(400)).difference(0, 1)
    assert low > 0 and p >= 0.5
