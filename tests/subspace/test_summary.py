import itertools
import re

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier import OutlierWarning


def test_it_leads_with_the_finding_and_its_counts_are_true():
    result = tables.off_the_line().outliers.describe_subspace("bad")
    summary, counts = result.summary(), result.to_frame().groupby("role").neighbors_1
    assert summary.startswith("b and d set all 4 outliers apart from the 396 normal rows.")
    assert (
        "each explained outlier has no normal neighbor; every normal row has at least 19" in summary
    )
    assert (counts.max()["explained"], counts.min()["normal"] >= 20) == (1, True)
    assert repr(result) == summary


def test_coverage_is_frank_about_chance_and_about_how_isolated_contested_rows_are():
    frame = tables.off_the_line(300, 4).assign(bad=lambda df: df.index < 12)
    result = frame.outliers.describe_subspace("bad", max_features=2, k_max=2)
    summary, rows = result.summary(), result.to_frame()
    assert f"only {len(result.explained)} of the 12 outliers" in summary
    assert "No description of every outlier exists with 0 contested rows allowed" in summary
    assert "a cutoff, not a separation" in summary
    chance = (rows.neighbors_1[~frame.bad] < result.k_outlier).mean() * 12
    assert f"would typically explain {round(chance)} of them" in summary
    frame = pd.DataFrame({"x": [*np.linspace(0, 1, 40), 10, 10.1, 10.2, -20, 73]})
    result = frame.outliers.describe_subspace(frame.index == 44, max_contested=4, radius=0.3)
    assert "fewest first: 43, " in result.summary()
    assert (len(result.contested), result.k_outlier) == (4, 2)
    assert "apart from all but 1 of the 44 normal rows" in result.summary()
    assert "are more isolated than 3 of them" in result.summary()


def test_the_first_five_lines_have_no_jargon_and_their_forecast_holds_on_new_rows():
    known, new = (tables.noise(2_000, 2, 200, seed) for seed in range(2))
    for frame in (known, new):
        frame["b"] += 3 * frame.bad
    found = known.outliers.describe_subspace("bad")
    opening = "\n".join(found.summary().splitlines()[:5])
    assert "Where they are: b " in opening
    assert not re.search("radius|k_|contested|neighbor|budget", opening)
    hits, false = map(int, re.search(r"finds (\d+) of.* selects (\d+)", opening).groups())
    matched = found.match(new)
    assert (hits, false) == pytest.approx((matched[:200].sum(), matched[200:].sum()), abs=20)


def test_an_example_names_a_far_cell_even_outside_the_subspace():
    frame = tables.shifted(outliers=2)
    frame.loc[1, "a"] = 500
    first, second = section(frame.outliers.describe_subspace("bad", max_features=1), "For example")
    assert re.fullmatch(r"Row 0: c is [^A]*", first)
    assert re.fullmatch(r"Row 1: c is .* Also, a is 500; .*", second)


def test_tick_labels_of_a_long_tailed_column_are_slanted_apart():
    frame = tables.shifted(300, 3).assign(
        a=lambda df: np.exp(8 + 3 * df.a), b=lambda df: df.b * 1e4
    )
    figure = frame.outliers.describe_subspace("bad", require=["a", "b", "c"]).plot()[0, 0].figure
    figure.canvas.draw()
    for ax in figure.axes:
        low, high = ax.get_xlim()
        labels = [each for each in ax.get_xticklabels() if low <= each.get_position()[0] <= high]
        for left, right in itertools.pairwise(labels):
            room = np.ptp(ax.transData.transform([left.get_position(), right.get_position()])[:, 0])
            if left.get_rotation():
                assert room * np.sin(np.radians(left.get_rotation())) > left.get_fontsize()
            else:
                assert not left.get_window_extent().overlaps(right.get_window_extent())


def test_what_a_search_through_noise_finds_is_put_down_to_chance():
    results = [tables.noise(300, 7, 5, seed).outliers.describe_subspace("bad") for seed in range(5)]
    headlines = [result.summary().splitlines()[0] for result in results if result.subspaces]
    assert len(headlines) >= 3
    assert all("Chance alone may do as well" in headline for headline in headlines)
    planted = tables.shifted(300, 7, 5).outliers.describe_subspace("bad", objective="coverage")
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


@pytest.mark.parametrize("seed", range(2))
def test_by_default_one_more_outlier_buys_no_column(seed):
    frame = tables.off_the_line(1_500, 12, seed)
    frame.loc[4:7, ["b", "d"]] = [[1.8, -0.5], [-1.8, 0.4], [0.4, -1.8], [-0.5, 1.7]]
    frame.loc[:29, "bad"] = True
    found = frame.outliers.describe_subspace("bad")
    assert (found.features, found.settings["feature_price"]) == (["b", "d"], 2)
    assert "(proved). A further column had to explain at least 3 more outliers" in found.summary()
    assert "describe_rules" in found.summary()


def test_with_no_gap_the_first_sentence_claims_no_separation():
    frame = pd.DataFrame({"x": [*range(100), 140], "bad": [False] * 100 + [True]})
    first = frame.outliers.describe_subspace("bad", k_normal=3, k_outlier=3).summary()
    first = first.splitlines()[0]
    assert "no clear gap" in first
    assert "apart" not in first


def section(result, title):
    """Its lines, or none if the summary lacks it."""
    block = result.summary().partition(f"{title}:\n- ")[2].partition("\n\n")[0]
    return block.split("\n- ") if block else []


def rows_at(frame, place):
    """Reads a statement as a user would, and gives the rows that it holds."""
    place = re.sub(r"(\w+) (?:low|high) for its [\w ,]+ \((.*?)\)", r"\1 \2", place)
    place = re.sub(
        r"(\w+)( [^ ]+ [^ ]+| at or \w+ [^ ]+) and (at or|below)", r"\1\2 and \1 \3", place
    )
    place = re.sub(r"(?<=\d),(?=\d)", "", place)
    place = re.sub(r"(\d{4}-\d\d-\d\d)", r"'\1'", place)
    place = re.sub(r" = (\w+)", r" == '\1'", place).replace(" is missing", ".isna()")
    signs = {"at or above": ">=", "at or below": "<=", "on or after": ">=", "before": "<"}
    for words, sign in (signs | {"above": ">", "below": "<"}).items():
        place = place.replace(words, sign)
    return frame.eval(place, engine="python")


def placed_tables():
    rng, base = np.random.default_rng(0), tables.noise(600, 2, 12).round(2)
    bad, bolt = base.bad, rng.uniform(8, 14, 600).round(1)
    torque = (9 * bolt + 200 + rng.uniform(-3, 3, 600) - 9 * bad).round()
    yield base.assign(bolt=bolt, torque=torque), "torque low for its bolt (below "
    yield base.assign(c=(3 * base.a - base.b + 3 * bad).round(1)), "c high for its a and b (above"
    yield base.assign(balance=(900 + 300 * base.a + 1_800 * bad).round()), "balance above 2,000"
    yield base.assign(c=np.where(bad, 0, np.sign(base.a) * 9) + base.b.round()), "and below"
    yield base.assign(c=np.where(bad, np.nan, rng.normal(size=600))), "c is missing"
    days = pd.to_timedelta(rng.integers(0, 90, 600) + 200 * bad, "D")
    yield base.assign(day=pd.Timestamp("2024") + days), "day on or after 2024-"
    kind = np.where(bad | (base.index % 2 == 0), "small", "large")
    yield base.assign(kind=kind, c=base.a + 12 * (bad | (kind == "large"))), "kind = small"


@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
@pytest.mark.parametrize(("frame", "words"), list(placed_tables()))
def test_it_says_where_the_outliers_are_before_any_radius_and_that_recounts(frame, words):
    result = frame.outliers.describe_subspace("bad")
    line = section(result, "In short")[0]
    assert words in line
    assert result.summary().index(line) < result.summary().index("radius")
    place, outliers, normal = re.fullmatch(
        r"Where they are: ([^;]*), which holds (\d+) outliers and (\d+) normal .*", line
    ).groups()
    held = rows_at(frame, place)
    assert (int(outliers), int(normal)) == ((held & frame.bad).sum(), (held & ~frame.bad).sum())
    assert int(outliers) >= 10


def test_a_box_around_one_of_several_outliers_is_not_given_as_their_place():
    frame = tables.shifted(300, 3, 1).assign(bad=lambda df: df.index < 5)
    found = frame.outliers.describe_subspace("bad", features="c")
    assert section(found, "In short")[0].startswith("Where they are: mostly in no one range")


def overlapping():
    """Sixty outliers begin where the normal rows' tail is."""
    frame = tables.noise(800, 3, 60)
    frame.loc[frame.bad, "b"] = np.linspace(2, 3.2, 60)
    return frame


def test_it_gives_precision_and_recall_and_says_when_the_budget_binds():
    frame = overlapping()
    tight = frame.outliers.describe_subspace("bad", max_contested=2)
    assert f"(recall {tight.recall:.0%})" in tight.summary()
    assert f"(precision {tight.precision:.0%})" in tight.summary()
    line = section(tight, "What to try")[0]
    assert line.startswith("A larger max_contested does better")
    explained, budget = map(int, re.search(r"explain (\d+) outliers with (\d+)", line).groups())
    wider = frame.outliers.describe_subspace("bad", max_contested=budget)
    assert len(wider.explained) == explained > len(tight.explained)
    assert "n_subspaces" not in tight.summary()
    chosen = frame.outliers.describe_subspace("bad", max_contested="auto")
    assert f"max_contested={chosen.settings['max_contested']}." in chosen.summary()
    assert "A larger max_contested" not in chosen.summary()


def test_a_second_subspace_is_suggested_only_where_there_is_a_second_cause():
    two = tables.two_causes().outliers.describe_subspace("bad", max_features=2)
    assert "n_subspaces=2 allows for another cause: " in two.summary()
    frame = tables.shifted(400).assign(bad=lambda df: df.index < 7)
    assert "n_subspaces" not in frame.outliers.describe_subspace("bad").summary()


@pytest.mark.parametrize(
    ("row", "value", "reason"),
    [
        (3, 0, r"c, has 1 outlier among the normal rows \(3\)\. describe_subspace"),
        (50, 40, r"c, has 1 normal row with too few neighbors \(50\).*max_contested=1, "),
    ],
)
def test_an_empty_list_of_subspaces_names_the_row_in_its_way(row, value, reason):
    frame = tables.shifted(columns=3)
    frame.loc[row, ["a", "b", "c"]] = [0, 0, value]
    with pytest.warns(OutlierWarning, match=reason):
        assert frame.outliers.all_subspaces("bad").empty


@pytest.mark.filterwarnings("ignore:One cutoff")
def test_an_empty_list_says_if_the_outliers_keep_each_other_company():
    frame = tables.noise(300, 2, 40)
    frame.loc[frame.bad, "a"] = 12 + frame.a / 100
    with pytest.warns(OutlierWarning, match='each other\'s neighbors.*neighbors="normal"'):
        assert frame.outliers.all_subspaces("bad").empty
    assert len(frame.outliers.all_subspaces("bad", neighbors="normal"))
    with pytest.raises(ValueError, match="Only describe_subspace can choose it"):
        frame.outliers.all_subspaces("bad", max_contested="auto")
    with pytest.raises(ValueError, match='a share below 1, or "auto"'):
        frame.outliers.describe_subspace("bad", max_contested="best")
