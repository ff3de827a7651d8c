import numpy as np
import pytest
from scipy.stats import false_discovery_control, norm
from sklearn.metrics import roc_auc_score

from aspecta.stats.ranking import Ranking, discoveries


def test_auc_is_the_mean_over_positives_within_their_strata():
    rng = np.random.default_rng(0)
    strata, positive = rng.integers(3, size=300), rng.random(300) < 0.3
    scores = (rng.normal(size=300) + positive + 5 * strata).round(1)
    parts = [strata == each for each in range(3)]
    areas = [roc_auc_score(positive[part], scores[part]) for part in parts]
    expected = np.average(areas, weights=[positive[part].sum() for part in parts])
    assert Ranking.of(scores, positive, ~positive, strata).auc == pytest.approx(expected)


def test_a_score_that_only_tells_the_strata_apart_earns_nothing():
    strata = np.repeat([0, 1], 50)
    positive = np.arange(100) % 50 < np.where(strata, 40, 10)
    assert Ranking.of(strata.astype(float), positive, ~positive, strata).auc == 0.5


@pytest.mark.parametrize("shift", [0, 1.5, 3])
@pytest.mark.parametrize(("yes", "no"), [(5, 200), (30, 200), (200, 6)])
def test_intervals_cover_and_equals_are_not_told_apart(shift, yes, no):
    rng, positive = np.random.default_rng(1), np.arange(yes + no) < yes
    covered, parted = [], []
    for _ in range(300):
        shared = rng.normal(size=yes + no)
        first, second = (
            Ranking.of(
                0.8 * shared + 0.6 * rng.normal(size=yes + no) + shift * positive,
                positive,
                ~positive,
            )
            for _ in range(2)
        )
        _, low, high = first.estimate()
        covered.append(low <= norm.cdf(shift / 2**0.5) <= high)
        parted.append(first.against(second)[1] < 0.05)
    assert np.mean(covered) >= 0.92
    assert np.mean(parted) <= 0.08


def test_a_better_score_is_found_ahead():
    rng, positive = np.random.default_rng(2), np.arange(400) < 60
    noise = rng.normal(size=400)
    better, worse = (Ranking.of(noise + shift * positive, positive, ~positive) for shift in (2, 1))
    (_, low, _), p_value = better.against(worse)
    assert low > 0
    assert p_value < 0.001


def test_discoveries_match_scipy():
    p_values = np.random.default_rng(3).random(200) ** 4
    found = discoveries(np.append(p_values, np.nan))
    assert found.tolist() == [*(false_discovery_control(p_values) <= 0.05), False]
    assert not discoveries(np.array([np.nan])).any()


def test_an_interval_that_is_cut_off_still_fits_a_column_of_floats():
    positive = np.arange(10) < 5
    best = Ranking.of(positive * 1.0, positive, ~positive)
    poor = Ranking.of(np.array([0, 0, 0, 0, 2, 1, 1, 1, 1, 1.0]), positive, ~positive)
    for first, second, end in ((best, poor, 1), (poor, best, -1)):
        estimate, _ = first.against(second)
        assert end in estimate and {type(each) for each in estimate} == {float}
