import matplotlib
import pytest

import pandas_outlier  # noqa: F401

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")
