"""Samples are drawn from an order that depends on the values of the rows, not on their places."""

from itertools import product

import numpy as np

from pandas_outlier._common.statistics import content_order


def test_rows_that_differ_only_in_signs_have_one_order():
    rows = np.array(list(product([-1.0, 0.0, 1.0], repeat=7)))
    shuffled = np.random.default_rng(0).permutation(rows)
    assert (rows[content_order(rows.T)] == shuffled[content_order(shuffled.T)]).all()
