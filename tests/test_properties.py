"""What must not change an answer, on seeded random tables."""

import numpy as np
import pandas as pd
import pytest
import tables
from answers import METHODS, as_clusters, assert_same

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def everything(frame):
    """All methods' answers, by row label and column name."""
    known = frame.drop(columns=["cluster", "score"])
    result = known.outliers.describe_subspace("bad", max_features=2, k_max=8)
    found = [result.status, result.gap, *sorted(result.features), *sorted(result.explained)]
    found += [*sorted(result.contested), *(subspace.margin for subspace in result.subspaces)]
    found += known.outliers.all_subspaces("bad", max_contested=0.2, k_max=8).margin.tolist()
    reasons = known.outliers.explain("bad", max_features=2).sort_index()
    found += [*reasons.features.map(sorted).map(str), *reasons.strength]
    frame = frame.drop(columns="bad")
    for method in ("distance", "mahalanobis"):
        found += frame.outliers.score(method=method, ignore="score").sort_index().tolist()
    for heuristic in ("discriminating", "pred_outlier", "least_variance"):
        pairs = frame.outliers.interpret(outlier="score", n_out=2, heuristic=heuristic)
        found += pairs.sort_index().to_numpy().ravel().tolist()
    return found


def rescaled(frame, rng):
    numeric = [c for c in frame if c.startswith("x") and frame[c].dtype == float]
    return frame.assign(**{c: frame[c] * 10.0 ** rng.integers(-9, 9) * 3.7 for c in numeric})


CHANGES = {
    "row order": lambda frame, rng: frame.iloc[rng.permutation(len(frame))],
    "column order": lambda frame, rng: frame.iloc[:, rng.permutation(frame.shape[1])],
    "units": rescaled,
    "nullable": lambda frame, rng: frame.convert_dtypes(),
    "arrow": lambda frame, rng: frame.convert_dtypes(dtype_backend="pyarrow"),
    "nothing": lambda frame, rng: frame,
}


@pytest.mark.parametrize("seed", range(12))
def test_answers_do_not_depend_on_presentation(seed):
    rng = np.random.default_rng(seed)
    rows = (
        12_000 if seed == 0 else int(rng.integers(40, 400))
    )  # The first is large enough to sample.
    frame = tables.tiny(seed, rows, columns=4)
    frame = frame.assign(cluster=rng.choice(["p", "q"], rows), score=rng.random(rows))
    expected = everything(frame)
    for change in list(CHANGES.values())[: 2 if seed == 0 else None]:
        assert_same(everything(change(frame, rng)), expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_frame_is_never_changed(seed):
    frame = tables.tiny(seed, rows=50, columns=4).assign(text=list("12345") * 10, wild=np.inf)
    frame.attrs["source"] = "ledger"
    clusters = as_clusters(frame)
    before = [frame.copy(deep=True), clusters.copy(deep=True)]
    for answer in METHODS:
        answer(frame)
    clusters.outliers.score(method="mahalanobis")
    clusters.outliers.interpret(clusters.outliers.selectfeatures("bad"), robust=True)
    for after, expected in zip((frame, clusters), before, strict=True):
        pd.testing.assert_frame_equal(after, expected)
        assert after.attrs == {"source": "ledger"}


def test_local_search_repeats_exactly():
    frame = tables.noise(20, 150, outliers=3)
    options = {"objective": "gap", "k_max": 6, "max_features": 10, "time_limit": None}
    first, second = (frame.outliers.describe_subspace("bad", **options) for _ in range(2))
    assert first.subspaces == second.subspaces != ()
