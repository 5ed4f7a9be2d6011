import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier import OutlierWarning
from pandas_outlier._subspace.diagnostics import significance


@pytest.mark.parametrize("options", [{}, {"objective": "coverage"}, {"n_subspaces": 2}])
def test_planted_structure_gets_the_smallest_p(options):
    result = tables.off_the_line(120, 4).outliers.describe_subspace("bad", **options)
    assert result.significance(9, time_limit=None) == 1 / 10


def test_noise_is_seldom_significant():
    p_values = np.array(
        [
            tables.noise(20, 4, outliers=2, seed=seed)
            .outliers.describe_subspace("bad", k_max=5, max_features=2)
            .significance(9, time_limit=None, random_state=seed)
            for seed in range(15)
        ]
    )
    assert (p_values <= 0.1).sum() <= 4  # 1.5 are expected.
    assert p_values.min() < 0.5


def test_a_tie_counts_as_good():
    # Each row has one column in which it alone is 1, so any row is described equally well.
    frame = pd.DataFrame(np.eye(8)).assign(bad=np.arange(8) == 0)
    with pytest.warns(OutlierWarning, match="restated"):
        result = frame.outliers.describe_subspace("bad")
    assert result.status == "optimal"
    assert result.significance(9, time_limit=None) == 1


def test_too_little_time_cannot_look_significant():
    result = tables.shifted().outliers.describe_subspace("bad")
    with pytest.warns(OutlierWarning, match="Raise time_limit"):
        assert result.significance(time_limit=1e-6) == 1


def test_shuffles_that_were_never_tried_are_said_to_raise_the_p_value(monkeypatch):
    found, search = tables.shifted().outliers.describe_subspace("bad"), significance._search
    monkeypatch.setattr(
        significance,
        "_search",
        lambda p, shuffle, *rest: None if shuffle else search(p, shuffle, *rest),
    )
    with pytest.warns(UserWarning, match="before 9 of the 9 shuffles.*too high"):
        assert found.significance(9) == 1
