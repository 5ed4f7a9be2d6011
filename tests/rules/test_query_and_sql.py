"""`to_query` and `to_sql` select the rows that `match` does, on the known rows and on new ones."""

import datetime as dt
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from pandas_outlier import load

NAMES = ["select", "order by", "it's", 'say "hi"', "a.b", "größe", "100%", "x", "class", "a-b"]
LEVELS = ["O'Neil", 'a "b"', "back\\slash", "NULL", "or", "%_", "; --", "ü", "@x", "a`b", "1 & 2"]
ROWS = 400


def moments(rng, zone=None):
    seconds = rng.integers(0, 3e7, ROWS) * rng.choice([1, 1.001])
    dates = pd.Timestamp("2024", tz="UTC") + pd.to_timedelta((seconds * 1e3).round(), "ms")
    return pd.Series(dates.tz_convert(zone))


def with_gaps(rng, values):
    return pd.Series(values).mask(rng.random(ROWS) < 0.1)


def tenths(rng):
    return rng.integers(-30, 30, ROWS) / 10


SINGLE = {
    "float": lambda rng: with_gaps(rng, tenths(rng)),
    "long decimals": lambda rng: pd.Series(1 + rng.random(ROWS) * 1e-13),
    "float32": lambda rng: with_gaps(rng, tenths(rng)).astype("float32"),
    "nullable": lambda rng: with_gaps(rng, rng.integers(-9, 9, ROWS)).astype("Int16"),
    "huge": lambda rng: pd.Series(2**62 + rng.integers(0, 50, ROWS)),
    "infinite": lambda rng: with_gaps(rng, np.where(rng.random(ROWS) < 0.1, np.inf, tenths(rng))),
    "digits as text": lambda rng: pd.Series(rng.integers(0, 200, ROWS).astype(str)),
    "date": lambda rng: with_gaps(rng, moments(rng)),
    "day": lambda rng: moments(rng).dt.normalize(),
    "date objects": lambda rng: moments(rng).dt.date,
    "zoned": lambda rng: with_gaps(rng, moments(rng, "America/New_York")),
    "time of day": lambda rng: pd.Series(
        [dt.time(*divmod(m, 60)) for m in rng.integers(0, 1_440, ROWS)]
    ),
    "duration": lambda rng: with_gaps(rng, pd.to_timedelta(rng.integers(-999, 99_999, ROWS), "s")),
}
CATEGORY = {
    "text": lambda rng: with_gaps(rng, rng.choice(LEVELS, ROWS)),
    "blanks": lambda rng: with_gaps(rng, rng.choice(["", "  ", *"pqrstu"], ROWS)),
    "nullable text": lambda rng: with_gaps(rng, rng.choice(LEVELS, ROWS)).astype("string"),
    "category": lambda rng: with_gaps(rng, rng.choice(LEVELS, ROWS)).astype("category"),
    "codes": lambda rng: pd.Series(rng.integers(-3, 9, ROWS)).astype("category"),
    "boolean": lambda rng: with_gaps(rng, (rng.random(ROWS) < 0.3) * 1).astype("boolean"),
}
PAIR = {
    "overflow": (lambda rng: pd.Series(rng.integers(10**9, 9 * 10**9, ROWS)), "*"),
    "small overflow": (lambda rng: pd.Series(rng.integers(1, 120, ROWS, dtype="int8")), "*"),
    "unsigned": (lambda rng: pd.Series(rng.integers(1, 200, ROWS, dtype="uint8")), "-"),
    "whole division": (lambda rng: pd.Series(rng.integers(0, 15, ROWS)), "/"),
    "nullable division": (lambda rng: SINGLE["nullable"](rng).abs(), "/"),
    "float32 product": (SINGLE["float32"], "*"),
    "tenths apart": (SINGLE["float"], "-"),
    "dates apart": (SINGLE["date"], "-"),
    "zoned dates apart": (SINGLE["zoned"], "-"),
}


def by_sqlite(frame, clause):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("t", database, index_label="row")
        return [row for (row,) in database.execute(f"SELECT row FROM t WHERE {clause} ORDER BY 1")]


def by_duckdb(frame, clause):
    with duckdb.connect() as database:
        database.register("t", frame.reset_index(names="row"))
        return database.sql(f"SELECT row FROM t WHERE {clause} ORDER BY 1").df().row.tolist()


def assert_all_agree(known, is_outlier, new, kind, most_conditions=3):
    found = known.assign(bad=is_outlier).outliers.describe_rules(
        "bad", max_conditions=most_conditions
    )
    assert found.recall > 0.7
    assert found.match(known)[is_outlier].mean() == found.recall
    for frame in (known, new):
        expected = frame.index[found.match(frame)].tolist()
        if "it's" in found.features and pd.__version__ < "3":
            with pytest.raises(ValueError, match="no way to name the column.*Rename it"):
                found.to_query()
        else:
            assert frame.query(found.to_query()).index.tolist() == expected
        assert by_duckdb(frame, found.to_sql("duckdb")) == expected
        if kind == "duration" and "missing" not in str(found.rules):
            with pytest.raises(ValueError, match="'sqlite' cannot express.*total_seconds"):
                found.to_sql("sqlite")
        elif kind != "duration":
            assert by_sqlite(frame, found.to_sql("sqlite")) == expected
        assert by_duckdb(frame, found.to_sql()) == expected
    return found


pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", SINGLE)
def test_bounds_and_gaps(kind, seed):
    rng, name = np.random.default_rng(seed), NAMES[(seed + len(kind)) % len(NAMES)]
    known, new = (SINGLE[kind](rng).to_frame(name) for _ in range(2))
    values = known[name].astype(int) if kind == "digits as text" else known[name]
    values = values.replace(np.inf, np.nan) if kind == "infinite" else values
    ranks = pd.Series(pd.factorize(values, sort=True)[0]).where(values.notna()).rank(pct=True)
    is_outlier = (ranks < 0.2) if seed % 2 else (ranks > 0.8)
    assert_all_agree(known, is_outlier | (values.isna() & (seed > 1)), new, kind)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", CATEGORY)
def test_levels(kind, seed):
    rng, name = np.random.default_rng(seed), NAMES[(seed + len(kind)) % len(NAMES)]
    known, new = (CATEGORY[kind](rng).to_frame(name) for _ in range(2))
    levels = [level for level in known[name].dropna().unique() if str(level).strip()]
    is_named = known[name].isin(levels[: min(len(levels) - 1, 1 + seed)]).astype(bool)
    is_named |= ~known[name].isin(levels).astype(bool) & (seed > 1) & (kind != "boolean")
    assert_all_agree(known, ~is_named if seed % 2 else is_named, new, kind)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", PAIR)
def test_arithmetic(kind, seed):
    (draw, operation), rng = PAIR[kind], np.random.default_rng(seed)
    names = NAMES[len(kind) % 8 :][:2]
    known, new = (pd.DataFrame({name: draw(rng) for name in names}) for _ in range(2))
    a, b = (known[name] if "dates" in kind else known[name].astype(float) for name in names)
    term = (a - b) if operation == "-" else a * b if operation == "*" else a / b.where(b != 0)
    ranks = term.rank(pct=True)
    found = assert_all_agree(known, ranks < 0.3 if seed else ranks > 0.7, new, kind, 1)
    assert f" {operation} " in str(found.rules)


def test_a_float32_bound_holds_in_a_database_of_doubles():
    doubles = pd.DataFrame({"x": np.arange(1, 100) / 10})
    for cut in (0.9, 1.1, 6.8, 8.3):
        for is_outlier in (doubles.x >= cut, doubles.x <= cut):
            found = doubles.astype("float32").assign(bad=is_outlier).outliers.describe_rules("bad")
            for frame in (doubles, doubles.astype("float32")):
                assert by_sqlite(frame, found.to_sql()) == doubles.index[is_outlier].tolist()


@pytest.mark.parametrize("dialect", ["bigquery", "databricks", "mysql", "postgres", "snowflake"])
def test_other_dialects_read_their_text_back(dialect):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"from": moments(rng), "to": moments(rng), "it's": CATEGORY["text"](rng)})
    late = frame["to"] - frame["from"] > pd.Timedelta(days=150)
    found = frame.assign(bad=late | (frame["it's"] == LEVELS[2])).outliers.describe_rules("bad")
    clause = sqlglot.parse_one(found.to_sql(dialect), dialect=dialect)
    assert {column.name for column in clause.find_all(sqlglot.exp.Column)} >= set(frame)
    assert LEVELS[2] in {literal.name for literal in clause.find_all(sqlglot.exp.Literal)}
    with pytest.raises(
        ValueError, match="'oracle' cannot express '(to - from|from - to) .*arithmetic=False"
    ):
        found.to_sql("oracle")


def test_what_cannot_be_written_is_an_error_with_the_fix():
    frame = pd.DataFrame({("in", "x"): np.arange(60.0) ** 2, ("bad", ""): np.arange(60) > 45})
    found = frame.outliers.describe_rules("bad")
    for write in (found.to_query, found.to_sql):
        with pytest.raises(ValueError, match="Rename it first"):
            write()
    with pytest.raises(ValueError, match="Unknown dialect 'duck'"):
        found.to_sql("duck")


def described(values, is_outlier):
    frame = pd.DataFrame({"x": values})
    return frame, frame.assign(bad=is_outlier).outliers.describe_rules("bad")


def assert_sql_selects(frame, found, is_outlier):
    expected = frame.index[found.match(frame)].tolist()
    assert expected == frame.index[is_outlier].tolist()
    assert by_sqlite(frame, found.to_sql("sqlite")) == expected
    for dialect in ("duckdb", None):
        assert by_duckdb(frame, found.to_sql(dialect)) == expected
        assert by_duckdb(frame, f"{found.to_sql(dialect)} AND 1 = 0") == []


@pytest.mark.parametrize("blank", [None, "", "\t", "\r\n", "\xa0", "\u3000 "])
def test_any_blank_is_missing(blank):
    rng, is_blank = np.random.default_rng(0), np.arange(ROWS) % 7 == 0
    levels = pd.Series(rng.choice(list("abcdefgh"), ROWS)).mask(is_blank, blank)
    for is_outlier in (is_blank | (levels == "a"), ~is_blank & (levels < "c")):
        assert_sql_selects(*described(levels, is_outlier), is_outlier)
    numbers = rng.normal(50, 10, ROWS).round(1)
    for is_outlier in (is_blank, (numbers < 40) & ~is_blank):
        texts = pd.Series([f"\t{number}" for number in numbers]).mask(is_blank, blank)
        assert_sql_selects(*described(texts, is_outlier), is_outlier)


@pytest.mark.parametrize(
    ("step", "spec"),
    [("10ms", "milliseconds"), ("7us", "microseconds"), ("min", "minutes"), ("s", "auto")],
)
@pytest.mark.parametrize("zone", [None, "+02:00"])
def test_dates_as_text_are_compared_as_dates(step, spec, zone):
    if zone and step == "7us":
        zone = None  # SQLite refuses that.
    dates = pd.Series(pd.date_range("2024-03-01", periods=200, freq=step, tz=zone).repeat(2))
    texts = dates.map(lambda date: date.isoformat(timespec=spec))
    for is_outlier in (dates > dates[340], dates <= dates[20], dates == dates[0]):
        assert_sql_selects(*described(texts, is_outlier), is_outlier)


@pytest.mark.parametrize("zone", ["+0200", " -0530", " +02:00", " Z", "any"])
@pytest.mark.parametrize("day", ["{:%Y-%m-%d} ", "{:%Y-%m-%d}T"])
def test_every_spelling_of_an_iso_date_selects_the_same_rows(day, zone):
    dates = pd.Series(pd.date_range("2024-03-01", periods=200, freq="17min"))
    zones = np.resize(["", "Z", " +0000", "-00:00"] if zone == "any" else [zone], 200)
    texts = dates.map(lambda date: f"{day.format(date)}{date.hour}:{date:%M:%S}") + zones
    frame, found = described(texts, is_outlier := dates > dates[180])
    assert_sql_selects(frame, found, is_outlier)
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'Asia/Tokyo'").register("t", frame)
        assert len(database.sql(f"SELECT * FROM t WHERE {found.to_sql('duckdb')}").df()) == 19


@pytest.mark.parametrize(
    "texts",
    [
        [f"{n:,}".replace(",", ".") for n in range(500, 1_500, 10)],
        [f"${n}" for n in range(100)],
        ["<1", *(str(n / 2) for n in range(2, 101))],
        pd.date_range("2024-01-01", periods=100).strftime("%d/%m/%Y"),
    ],
)
def test_formatted_text_is_matched_but_not_exported(texts, tmp_path):
    frame = pd.DataFrame({"x": texts, "bad": np.arange(100) >= 80})
    found = frame.outliers.describe_rules("bad", features="x")
    found.save(tmp_path / "rules.json")
    for rules in (found, load(tmp_path / "rules.json")):
        assert rules.match(frame).tolist() == frame.bad.tolist()
        for write in (rules.to_query, rules.to_sql):
            with pytest.raises(ValueError, match="'x' is text, with .* like .*Convert it first"):
                write()


def test_labels_that_a_filter_would_confuse_are_refused(tmp_path):
    values = np.random.default_rng(0).normal(size=(ROWS, 2))
    for labels, write in ((["a b (x)", "a_b (x)"], "to_query"), (["Price", "price"], "to_sql")):
        frame = pd.DataFrame(values, columns=labels).assign(bad=values[:, 0] > 1)
        found = frame.outliers.describe_rules("bad")
        found.save(tmp_path / "rules.json")
        for rules in (found, load(tmp_path / "rules.json")):
            with pytest.raises(ValueError, match="differs.*Rename one"):
                getattr(rules, write)()
    assert found.to_sql("postgres").startswith('"Price" >')


def test_sqlite_refuses_a_renamed_column():
    frame, found = described(np.arange(60.0) ** 2, np.arange(60) > 45)
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        by_sqlite(frame.rename(columns={"x": "y"}), found.to_sql("sqlite"))
