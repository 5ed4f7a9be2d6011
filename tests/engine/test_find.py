import io

import numpy as np
import pandas as pd
import pytest
import tables
from planted import CLEAN_SHAPES, clean_table

COLUMNS = (
    "rank column value expected low high level peers n_peers n_alike kind evidence clear reason"
)


def spoil(orders):
    """Returns the cell that is wrong in each row."""
    orders.loc[10, "total"] *= 10
    orders.loc[20, "unit price"] = orders["unit price"].max() + 1 - orders.loc[20, "unit price"]
    orders.loc[30, "country"] = "NO" if orders.loc[30, "country"] != "NO" else "PT"
    orders.loc[40, "shipped"] -= pd.Timedelta(days=200)
    orders.loc[50, "weight"] = np.nan
    return {10: "total", 20: "unit price", 30: "country", 40: "shipped", 50: "weight"}


@pytest.fixture(scope="module")
def spoilt():
    orders = tables.orders(3_000)
    return orders, spoil(orders)


def test_wrong_numbers_categories_dates_and_gaps_are_found_and_named(spoilt):
    orders, wrong = spoilt
    found = orders.outliers.find()
    assert found.columns.tolist() == COLUMNS.split()
    equally_likely = {"ordered": "shipped", "city": "country"}
    assert found.column[list(wrong)].replace(equally_likely).to_dict() == wrong
    assert len(found) <= len(wrong) + 3
    assert found.clear.all()
    assert found.evidence.is_monotonic_decreasing
    assert found.value[10] == orders.total[10]
    assert found.level[30] == orders[found.column[30]][30]
    assert (found.kind[50], found.level[50]) == ("missing", "missing")


def test_peers_select_as_many_rows_as_is_said(spoilt):
    orders = spoilt[0].rename(columns={"weight": "in kg?"}).replace({"city": {"Porto": 'P"o'}})
    found = orders.outliers.find(top=150, n_reasons=2)
    compared = found[found.peers.notna()]
    assert len(compared) > 30
    assert found.reason[found.peers.isna()].str.contains("a model estimates|of 3,000 rows.").all()
    for line in compared.itertuples():
        peers = orders.query(line.peers)
        assert (len(peers), line.Index in peers.index) == (line.n_peers, True)


def test_top_is_a_count_or_a_share(spoilt):
    orders = spoilt[0]
    found = orders.outliers.find(top=30)
    pd.testing.assert_frame_equal(found, orders.outliers.find(top=0.01))
    assert len(found) == 30
    assert not found.clear.iloc[-1]
    with pytest.raises(ValueError, match="leaves none of the 3,000 rows"):
        orders.outliers.find(top=0.0001)


def test_the_order_of_rows_and_the_number_of_workers_do_not_matter(spoilt):
    orders = spoilt[0]
    shuffled = orders.sample(frac=1, random_state=1).iloc[:, ::-1]
    pd.testing.assert_frame_equal(shuffled.outliers.find(n_jobs=2), orders.outliers.find())


@pytest.mark.parametrize("top", [None, 20])
def test_the_table_can_be_written_even_when_empty(spoilt, top):
    frame = tables.noise(50).drop(columns="bad") if top is None else spoilt[0]
    found, file = frame.outliers.find(top=top), io.BytesIO()
    assert len(found) == (top or 0)
    found.to_parquet(file)
    assert pd.read_parquet(file).reason.tolist() == found.reason.tolist()
    assert pd.read_csv(io.StringIO(found.to_csv(index=False))).columns.tolist() == COLUMNS.split()


def test_about_blames_only_those_columns(spoilt):
    found = spoilt[0].outliers.find(about=["total", "country"], top=20)
    assert set(found.column) <= {"total", "country"}
    assert {10, 30} <= set(found.index[:5])
    with pytest.raises(ValueError, match="about names 'total', which is in ignore"):
        spoilt[0].outliers.find(about="total", ignore="total")


@pytest.mark.parametrize("shape", CLEAN_SHAPES)
def test_clean_tables_give_next_to_nothing(shape):
    sizes = (15, 60, 300, 4_000)
    assert sum(len(clean_table(shape, rows).outliers.find()) for rows in sizes) <= 0.002 * 4_375


def test_rows_far_from_the_bulk_are_another_job_than_wrong_values():
    rng = np.random.default_rng(0)
    size = np.append(rng.normal(size=1_980), rng.normal(5, 0.2, 20))
    frame = pd.DataFrame(size[:, None] + rng.normal(0, 0.1, (2_000, 5)), columns=list("abcde"))
    frame.loc[0] = [0.0, 0.0, 1.2, 0.0, 0.0]
    assert frame.outliers.find(top=1).column.to_dict() == {0: "c"}
    far = frame.outliers.find(top=21, look_for="rows")
    assert np.count_nonzero(far.index >= 1_980) >= 15


def test_a_price_is_wrong_for_one_of_many_products():
    rng = np.random.default_rng(0)
    product, usual = rng.integers(800, size=12_000), rng.uniform(10, 100, 800)
    frame = pd.DataFrame({"sku": [f"p{i}" for i in product], "price": usual[product]})
    frame["price"] = (frame.price + rng.normal(0, 0.3, 12_000)).round(2)
    frame.loc[:2, "price"] = (frame.price[:3] + 35) % 90 + 10
    found = frame.outliers.find(top=3).sort_index()
    assert found.column.to_dict() == dict.fromkeys(range(3), "price")
    assert found.peers.tolist() == [f"sku == '{sku}'" for sku in frame.sku[:3]]


def test_a_pair_that_never_occurs_is_found_although_neither_column_predicts_the_other():
    rng = np.random.default_rng(0)
    sex = rng.choice(["female", "male"], 8_000)
    is_pregnant = (sex == "female") & (rng.random(8_000) < 0.2)
    frame = pd.DataFrame({"sex": sex, "pregnant": np.where(is_pregnant, "yes", "no")})
    frame.loc[0] = ["male", "yes"]
    assert frame.outliers.find().index.tolist() == [0]


def test_small_groups_pool_their_evidence_that_one_column_fixes_another():
    city = np.arange(2_000) % 10
    frame = pd.DataFrame(
        {"city": np.array([*"ABCDEFGHIJ"])[city], "country": np.where(city < 5, "NO", "PT")}
    )

    frame.loc[0, "country"] = "PT"
    assert frame.outliers.find().index.tolist() == [0]


def test_reasons_with_labels_of_mixed_parts_can_be_written(tmp_path):
    frame = tables.shifted(outliers=1)[["b", "c"]].set_axis([("a", 1), ("a", 2)], axis=1)
    frame.outliers.find().to_parquet(tmp_path / "reasons.parquet")
    assert pd.read_parquet(tmp_path / "reasons.parquet").column.tolist() == ["a / 2"]
