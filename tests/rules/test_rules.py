import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
import tables
from planted import ruled_table
from scipy.stats import hypergeom

from pandas_outlier import OutlierWarning
from pandas_outlier._rules import chance, describe


def texts(found):
    return [str(rule) for rule in found.rules]


@pytest.fixture(scope="module")
def machines():
    """Overstrain depends on a product and on the type, and overheating on a difference."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Type": rng.choice(list("LMH"), 6_000),
            "Torque": rng.normal(40, 10, 6_000).round(1),
            "Wear": rng.integers(0, 250, 6_000),
            "Air": rng.normal(300, 3, 6_000).round(2),
            "Speed": rng.integers(1_200, 1_900, 6_000),
        }
    )
    frame["Process"] = (frame.Air + rng.normal(10, 1, 6_000)).round(2)
    strained = (frame.Torque * frame.Wear > 11_000) & (frame.Type == "L")
    hot = (frame.Process - frame.Air < 8.505) & (frame.Speed < 1_400)
    return frame.assign(bad=strained | hot)


def test_planted_rules_come_back_as_they_were_written(machines):
    found = machines.outliers.describe_rules("bad")
    assert texts(found) == [
        "Process - Air <= 8.5 and Speed < 1400",
        "Torque * Wear > 11,000 and Type = L",
    ]
    assert found.features == machines.columns[:-1].tolist()
    assert (found.precision, found.recall) == (1, 1)
    assert 0.9 < found.held_out_recall < 1
    assert found.summary().startswith("On new rows, expect these 2 rules to catch about 9")
    assert found.match(machines).equals(machines.bad.rename("match"))


def test_every_count_is_true_of_the_frame():
    frame = ruled_table(5_000, 6, noise=0.3).set_axis([f"row {i}" for i in range(5_000)])
    found = frame.outliers.describe_rules("flag", arithmetic=False)
    matches = found.match(frame)
    assert found.explained.equals(frame.index[frame.flag & matches])
    assert found.unexplained.equals(frame.index[frame.flag & ~matches])
    assert found.contested.equals(frame.index[~frame.flag & matches])
    assert found.precision == frame.flag[matches].mean()
    assert found.recall == matches[frame.flag].mean()
    met = [frame.eval(text) for text in texts(found)]
    assert len(met) > 1
    for line, own in zip(found.to_frame().itertuples(), met, strict=True):
        assert (line.outliers, line.normal) == ((own & frame.flag).sum(), (own & ~frame.flag).sum())
        assert line.lift == pytest.approx(frame.flag[own].mean() / frame.flag.mean())
        assert line.only_here == (own & frame.flag & (sum(met) == 1)).sum()
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["rules"] == texts(found)


@pytest.mark.parametrize("seed", range(8))
def test_one_condition_is_as_good_as_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    frame = tables.noise(600, 3, seed=seed).round(2)
    frame["bad"] = rng.choice([-1, 1]) * frame.b + rng.normal(0, 0.5, 600) > 1.3

    def f1(met):
        return 2 * (met & frame.bad).sum() / (met.sum() + frame.bad.sum())

    best = max(f1(side * frame.b >= side * cut) for cut in frame.b for side in (-1, 1))
    found = frame.outliers.describe_rules("bad", max_rules=1, max_conditions=1, arithmetic=False)
    assert f1(found.match(frame)) == pytest.approx(best)


@pytest.mark.parametrize(
    ("normal", "outliers", "text"),
    [
        ([1.0, 10_990], [11_003, 12_000], "x > 11,000"),
        ([0.0, 0.0], [0.37, 5], "x > 0"),
        ([1.0, 1_379], [1_380, 9_000], "x >= 1,380"),
        ([0.1 + 0.2 - 0.3, 0.0], [1.0, 3.0], "x >= 1"),
        ([0.31, 0.5], [0.1, 0.2749], "x < 0.3"),
        ([2**60, 2**60 + 1], [2**60 + 9, 2**60 + 10], f"x > {2**60 + 4:,}"),
        (
            pd.to_datetime(["2024-01-05", "2024-02-27"]),
            pd.to_datetime(["2024-03-04"] * 2),
            "x >= 2024-03-01",
        ),
        (pd.to_timedelta(["1min", "47h"]), pd.to_timedelta(["49h", "80h"]), "x > 2 days"),
    ],
)
@pytest.mark.filterwarnings("ignore:Filler")
def test_a_threshold_is_the_roundest_that_selects_the_same_rows(normal, outliers, text):
    frame = pd.DataFrame({"x": [*normal] * 40 + [*outliers] * 6, "bad": np.arange(92) >= 80})
    found = frame.outliers.describe_rules("bad")
    assert texts(found) == [text]
    assert frame.query(found.to_query()).index.tolist() == list(range(80, 92))


def test_a_few_of_thousands_of_levels_and_no_one_off_name():
    rng = np.random.default_rng(0)
    frame = tables.noise(60_000, 2).assign(part=[f"p{i}" for i in rng.integers(3_000, size=60_000)])
    frame["bad"] = frame.part.isin(["p7", "p70", "p700"]) | (frame.index < 15)
    assert texts(frame.outliers.describe_rules("bad")) == ["part in (p7, p70, p700)"]
    names = tables.noise(1_000, 2, outliers=3).assign(
        name=[f"n{i}" for i in range(300)] + [None] * 700
    )
    assert texts(names.outliers.describe_rules("bad")) == []


def test_being_missing_and_the_time_between_two_dates():
    orders = tables.orders(2_000)
    orders.loc[:19, "weight"] = np.nan
    orders.loc[20:49, "shipped"] += pd.Timedelta(days=12)
    found = orders.assign(bad=orders.index < 50).outliers.describe_rules("bad")
    assert texts(found) == ["shipped - ordered > 9 days", "weight is missing"]


def test_random_labels_get_no_rules():
    found = [tables.noise(800, 8, 40, seed).outliers.describe_rules("bad") for seed in range(20)]
    silent = [each for each in found if not each.rules]
    assert len(silent) >= 19
    none, frame = silent[0], tables.noise(800, 8, 40)
    assert none.summary().startswith("No rule tells the 40 outliers from the 760 normal rows")
    assert (none.recall, none.held_out_recall, len(none.unexplained)) == (0, 0, 40)
    assert none.to_frame().empty
    assert not none.match(frame).any()
    assert frame.query(none.to_query()).empty
    with pytest.raises(ValueError, match="no rules to plot"):
        none.plot()


def test_held_out_figures_are_those_of_fresh_rows():
    found, fresh = (
        ruled_table(8_000, 8, 0.3).outliers.describe_rules("flag"),
        ruled_table(50_000, 8, 0.3, 1),
    )
    matches = found.match(fresh)
    assert found.held_out_precision == pytest.approx(fresh.flag[matches].mean(), abs=0.06)
    assert found.held_out_recall == pytest.approx(matches[fresh.flag].mean(), abs=0.06)


def test_a_few_outliers_get_rules_that_are_called_untested():
    found = tables.shifted().outliers.describe_rules("bad")
    assert (texts(found), found.held_out_precision) == (["c > 10"], None)
    assert "That is untested on new rows." in found.summary()


def test_rare_outliers_in_a_tall_table_are_counted_on_all_rows():
    frame = ruled_table(300_000, 5)
    frame["flag"] = (frame.x0 > 10.5) & (frame.x1 < 1.5) & (frame.x2 > 9)
    found = frame.outliers.describe_rules("flag", arithmetic=False)
    assert (found.precision, found.recall, found.features) == (1, 1, ["x0", "x1", "x2"])


def test_min_precision_trades_recall():
    frame = tables.noise(4_000, 4).round(2)
    frame["bad"] = frame.a + frame.d * 0.7 + np.random.default_rng(1).normal(0, 0.5, 4_000) > 2
    levels = [0.3, 0.6, 0.9]
    found = [frame.outliers.describe_rules("bad", min_precision=least) for least in levels]
    assert all(each.precision >= least for each, least in zip(found, levels, strict=True))
    assert found[0].recall > found[1].recall > found[2].recall > 0.2


def test_limits_on_what_a_rule_holds(machines):
    def rules(**keywords):
        return machines.outliers.describe_rules("bad", **keywords).rules

    assert [len(rule.conditions) for rule in rules(max_rules=1, max_conditions=1)] == [1]
    assert not any(sign in str(rules(arithmetic=False)) for sign in ("*", " - ", "/"))
    required, apart = rules(require="Type"), rules(never_together=[("Torque", "Wear")])
    assert len(required) == len(apart) >= 2
    assert all("Type" in rule.features for rule in required)
    assert not any({"Torque", "Wear"} <= set(rule.features) for rule in apart)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_rules": 0}, "max_rules must be a whole number"),
        ({"min_precision": 90}, "min_precision must be a share"),
        ({"arithmetic": "no"}, "arithmetic must be True or False"),
        ({"require": ["a", "b"], "max_conditions": 1}, "contradicts max_conditions=1"),
    ],
)
def test_bad_options(keywords, message):
    with pytest.raises(ValueError, match=message):
        tables.shifted().outliers.describe_rules("bad", **keywords)


def test_running_out_of_time_is_said(machines):
    with pytest.warns(OutlierWarning, match="time_limit=1e-09 ran out"):
        found = machines.outliers.describe_rules("bad", time_limit=1e-9)
    assert found.held_out_recall is None
    assert "in time" in found.summary()


def test_the_order_of_rows_and_columns_does_not_matter():
    frame = ruled_table(20_000, 6, noise=0.4)
    found = frame.outliers.describe_rules("flag")
    other = (
        frame.sample(frac=1, random_state=0).iloc[:, ::-1].outliers.describe_rules("flag", n_jobs=2)
    )
    assert (other.rules, other.held_out_recall) == (found.rules, found.held_out_recall)


def test_neg_log_p_is_close_to_the_exact_tail_and_never_above_it():
    for tp, fp, outliers in itertools.product((1, 4, 20), (0, 3, 40), (20, 60)):
        exact = -hypergeom.logsf(tp - 1, outliers + 500, outliers, tp + fp)
        found = chance.neg_log_p(tp, fp, outliers, 500)
        assert exact - math.log(2.5) <= found <= exact + 1e-9


@pytest.mark.filterwarnings("ignore:One cutoff")
def test_held_out_rows_are_not_seen_by_the_search():
    """Without the lowest outlier, the threshold falls in the wide gap above it."""
    frame = pd.DataFrame({"x": [*range(1_000), 1_001, *range(5_000, 5_020)]})
    found = frame.assign(bad=frame.x > 1_000).outliers.describe_rules("bad")
    assert (found.precision, found.recall) == (1, 1)
    assert found.held_out_recall == 20 / 21


def test_a_condition_that_luck_could_give_is_dropped():
    def conditions(seed):
        frame = tables.noise(2_000, 12, 0, seed).drop(columns="bad")
        is_bad = (frame.iloc[:, 0] > frame.iloc[:, 0].quantile(0.96)) & (frame.index % 2 == 0)
        found = frame.assign(bad=is_bad).outliers.describe_rules("bad", arithmetic=False)
        return sum(len(rule.conditions) for rule in found.rules)

    assert [conditions(seed) for seed in range(5)].count(1) >= 4


def test_a_plain_condition_wins_over_a_pair_that_does_about_as_well():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"faults": 0, "size": rng.integers(20, 900, 6_000)})
    frame.loc[:299, "faults"] = rng.integers(1, 4, 300)
    frame["bad"] = frame.faults > 0
    frame.loc[300:302, ["faults", "size"]] = [3, 9_000]
    assert texts(frame.outliers.describe_rules("bad", max_conditions=1)) == ["faults > 0"]


def test_each_row_is_left_out_of_exactly_one_search(monkeypatch):
    searched = []

    def search(problem, *arguments):
        searched.append([*problem.outliers, *problem.normal])
        return real(problem, *arguments)

    real = describe.search
    monkeypatch.setattr(describe, "search", search)
    ruled_table(2_000, 8, 0.1).outliers.describe_rules("flag", arithmetic=False)
    assert len(searched) > 3
    assert set(np.bincount(np.concatenate(searched))) == {len(searched) - 1}


@pytest.mark.parametrize("share", [0.5, 0.3])
def test_a_small_change_among_many_flagged_rows_is_found_and_not_matched_by_breadth(share):
    frame = tables.noise(4_000, 2, 0).assign(shop=list("pqrstuvwxy") * 400)
    frame["bad"] = frame.index < share * 4_000
    frame.loc[frame.bad & (frame.shop == "p"), "a"] += 3
    found = frame.outliers.describe_rules("bad", arithmetic=False)
    assert found.features == ["a", "shop"]
    assert found.precision > 0.75


def test_a_rule_that_matches_nearly_every_row_is_not_given():
    frame = pd.DataFrame({"x": np.arange(2_000) % 100, "bad": np.arange(2_000) < 1_000})
    frame.loc[1_900:, "x"] += 100  # Only normal rows stand out.
    found = frame.outliers.describe_rules("bad")
    assert found.rules == ()
    assert "much better than chance" in found.summary()


@pytest.mark.parametrize("labelled", [3, 5, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_labels_in_a_cluster_give_the_cluster_and_no_lucky_slice(labelled, seed):
    frame = tables.noise(4_000, 4, labelled, seed)
    frame.loc[:59, "c"] += 9
    found = frame.outliers.describe_rules("bad")
    assert found.features == ["c"]
    assert found.match(frame)[:60].mean() > (0.8 if labelled < 10 else 0.6)
    assert found.match(frame)[60:].sum() <= 5


def test_without_rules_the_summary_names_identifiers_and_points_to_find_similar():
    rng = np.random.default_rng(0)
    parts = pd.DataFrame({"lot": np.arange(7_000, 7_400), "width": rng.normal(size=400)})
    failed = parts.lot.between(7_100, 7_119)
    with pytest.warns(OutlierWarning, match="Left out 'lot'"):
        found = parts.outliers.describe_rules(failed.rename("failed"))
    assert not found.rules
    assert "identifiers were left out: 'lot'" in found.summary()
    assert "find_similar" in found.summary()
    assert parts.outliers.describe_rules(failed.rename("failed"), features="lot").recall == 1
