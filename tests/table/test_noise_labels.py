"""Which cluster labels are taken for noise by default."""

import numpy as np
import pandas as pd
import pytest

from pandas_outlier import OutlierWarning


def _clustered(label):
    values = np.random.default_rng(0).normal(size=60)
    return pd.DataFrame({"x": values, "cluster": np.repeat(["a", "b", label], 20)})


@pytest.mark.parametrize("label", ["-1", "Cluster -1", "cluster_-1", "segment=-1", "group: -1"])
def test_minus_one_is_noise_also_behind_a_prefix(label):
    with pytest.warns(OutlierWarning, match="noise"):
        _clustered(label).outliers.score()


@pytest.mark.parametrize("label", ["A-1", "Cluster-1", "A - 1", "Cluster -10", "5 to -1"])
def test_a_hyphen_that_joins_a_name_is_no_minus_sign(label):
    frame = _clustered(label)
    assert frame.outliers.score().equals(frame.outliers.score(noise=[]))
