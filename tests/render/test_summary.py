import re

import brute_force
import numpy as np
import pandas as pd
import pytest
import tables


def test_it_leads_with_the_finding_and_its_counts_are_true():
    result = tables.off_the_line().outliers.describe_subspace("bad")
    summary, counts = result.summary(), result.to_frame().groupby("role").neighbors_1
    assert summary.startswith("b and d set all 4 outliers apart from the 396 normal rows.")
    assert (
        "each explained outlier has no normal neighbor; every normal row has at least 19" in summary
    )
    assert (counts.max()["explained"], counts.min()["normal"] >= 20) == (1, True)
    assert repr(result) == summary


def test_coverage_is_frank_about_little_chance_and_each_features_part():
    frame = tables.off_the_line(300, 4).assign(bad=lambda df: df.index < 12)
    result = frame.outliers.describe_subspace("bad", max_features=2, k_max=2)
    summary, rows = result.summary(), result.to_frame()
    assert f"only {len(result.explained)} of the 12 outliers" in summary
    assert "That is little" in summary
    assert 'The strict problem (objective "gap") has no solution' in summary
    assert "a cutoff, not a separation" in summary
    chance = (rows.neighbors_1[~frame.bad] < result.k_outlier).mean() * 12
    assert f"about {chance:.1f} of 12 random rows" in summary
    options = {"max_contested": 2, "neighbors": "normal", "k_max": 2}
    assert result.features == ["b", "d"]
    for feature, other in ("bd", "db"):
        without = brute_force.solve(frame, "bad", "coverage", only=(other,), **options) or [0]
        assert re.search(rf"{feature} adds (\d+)", summary)[1] == str(
            len(result.explained) - without[0]
        )


def test_what_a_search_through_noise_finds_is_put_down_to_chance():
    results = [
        tables.noise(500, 12, 5, seed).outliers.describe_subspace("bad") for seed in range(5)
    ]
    headlines = [result.summary().splitlines()[0] for result in results if result.subspaces]
    assert len(headlines) >= 3
    assert all("Chance alone may do as well" in headline for headline in headlines)
    planted = tables.shifted(500, 12, 5).outliers.describe_subspace("bad", objective="coverage")
    assert "Chance alone" not in planted.summary()


def test_it_suggests_logs_where_skew_hides_a_cause():
    frame = tables.shifted(500, 3)
    frame["c"] = np.exp(np.where(frame.bad, -frame.c, frame.c * 1.5))
    assert 'scale="log": skewed columns (c)' in frame.outliers.describe_subspace("bad").summary()
    logged = frame.outliers.describe_subspace("bad", scale="log")
    assert (logged.features, logged.gap) == (["c"], 18)
    frame.loc[100, "c"] = 0
    with pytest.warns(UserWarning, match="does not log 'c'.*np.log1p"):
        frame.outliers.describe_subspace("bad", scale="log")


@pytest.mark.parametrize(
    ("options", "why", "advice"),
    [
        ({"objective": "gap"}, "some outlier has too many neighbors", 'objective="coverage"'),
        ({"radius": 50}, "at the given radius", "Loosen radius"),
        ({"k_outlier": 1}, "Every row counts itself", "Loosen k_outlier"),
    ],
)
def test_without_a_description_it_says_why_and_what_to_try(options, why, advice):
    result = tables.noise(outliers=10).outliers.describe_subspace("bad", **options)
    assert result.status == "infeasible"
    reasons, suggestions = result.summary().split("What to try")
    assert why in reasons
    assert advice in suggestions
    assert "infeasible" in result.to_html()
    assert result.to_frame().role.value_counts().to_dict() == {"normal": 190, "unexplained": 10}
    assert result.significance() == 1
    with pytest.raises(ValueError, match="no description to plot"):
        result.plot()


@pytest.mark.parametrize("far", [2.0004, 2.0000004, 7])
def test_the_radius_as_it_is_printed_makes_its_sentence_true(far):
    step = 1.2345
    frame = pd.DataFrame({"x": np.array([*range(-8, 2), far]) * step, "bad": np.arange(11) == 10})
    found = frame.outliers.describe_subspace("bad", scale=None, k_max=2)
    radius = float(re.search(r"Within a radius of ([\d.]+)", found.summary())[1])
    assert step <= radius < (far - 1) * step


@pytest.mark.filterwarnings("ignore:The outlier label is")
def test_categories_have_no_standard_deviations():
    frame = pd.DataFrame({"kind": ["odd"] * 2 + ["a", "b"] * 50, "bad": np.arange(102) < 2})
    summary = frame.outliers.describe_subspace("bad").summary()
    assert "Within a radius of 0.5 (another category is 1 away)," in summary


@pytest.mark.filterwarnings("ignore:.*groups of context")
@pytest.mark.parametrize(("size", "k_min", "is_said"), [(5, 1, False), (5, 6, True), (1, 1, True)])
def test_context_groups_are_blamed_only_if_they_are_below_the_least_k(size, k_min, is_said):
    frame = pd.DataFrame(
        {"x": np.arange(61) % 2, "shop": np.arange(61) // size, "bad": np.arange(61) == 60}
    )
    frame.loc[60, "shop"] = 0
    found = frame.outliers.describe_subspace("bad", context="shop", k_min=k_min)
    assert found.status == "infeasible"
    assert ("context groups are so small" in found.summary()) == is_said


@pytest.mark.parametrize("seed", range(5))
def test_by_default_one_more_outlier_buys_no_column(seed):
    frame = tables.off_the_line(1_500, 12, seed)
    frame.loc[4:7, ["b", "d"]] = [[1.8, -0.5], [-1.8, 0.4], [0.4, -1.8], [-0.5, 1.7]]
    frame.loc[:29, "bad"] = True
    found = frame.outliers.describe_subspace("bad")
    assert (found.features, found.settings["feature_price"]) == (["b", "d"], 2)
    assert "once 2 is taken off that count for each column (proved)" in found.summary()
    assert "describe_rules" in found.summary()


def test_with_no_gap_the_first_sentence_claims_no_separation():
    frame = pd.DataFrame({"x": [*range(100), 140], "bad": [False] * 100 + [True]})
    first = frame.outliers.describe_subspace("bad", k_normal=3, k_outlier=3).summary()
    first = first.splitlines()[0]
    assert "no gap between them" in first
    assert "apart" not in first
