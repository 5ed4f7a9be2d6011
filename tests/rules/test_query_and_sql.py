"""`to_query` and `to_sql` select the rows that `match` does, on the known rows and on new ones."""

import datetime as dt
import sqlite3
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from databases import DuckDB, PostgreSQL, SQLite

from pandas_outlier import load

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")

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
    "negative zero": lambda rng: pd.Series(rng.choice([-0.0, 0.0, -1.5, 1.5, 2.5], ROWS)),
    "tiny": lambda rng: pd.Series(rng.normal(size=ROWS) * 1e-200),
    "unsigned": lambda rng: pd.Series(rng.integers(0, 250, ROWS, dtype="uint8")),
    "before 1970": lambda rng: with_gaps(rng, moments(rng) - pd.Timedelta(days=70_000)),
    "around a clock change": lambda rng: pd.Series(
        pd.date_range("2024-10-27 00:30Z", periods=ROWS, freq="20s").tz_convert("Europe/Berlin")
    ),
    "half-hour zone": lambda rng: moments(rng, "Asia/Kolkata"),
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
    "case and padding": lambda rng: pd.Series(rng.choice(["a", "A", "a ", " a", "ä", "á"], ROWS)),
    "control characters": lambda rng: pd.Series(
        rng.choice(["a\nb", "a\tb", "a\r\nb", "a\\nb", "end\\", "\\'", "$$", ":t", "😀"], ROWS)
    ),
    "digit codes": lambda rng: pd.Series(rng.choice(["007", "7", "7.0", "7.5", "X", "-1"], ROWS)),
    "fractions": lambda rng: with_gaps(rng, rng.integers(1, 9, ROWS) / 10).astype("category"),
    "float32 fractions": lambda rng: (
        pd.Series(rng.integers(1, 9, ROWS) / 10).astype("float32").astype("category")
    ),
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
    "old dates apart": (SINGLE["before 1970"], "-"),
    "infinite ratio": (
        lambda rng: (SINGLE["float"](rng) + 3.5).mask(rng.random(ROWS) < 0.05, np.inf),
        "/",
    ),
}


ENGINES = {"sqlite": SQLite, "duckdb": DuckDB, "postgres": PostgreSQL}


@pytest.fixture(params=ENGINES)
def engine(request):
    engine = ENGINES[request.param]()
    yield engine
    if request.param != "sqlite":
        engine.database.close()


def assert_sql_equals_match(engine, frame, found, **keywords):
    expected = frame.index[found.match(frame)].tolist()
    for dialect in engine.dialects:
        clause = found.to_sql(dialect)
        assert engine.select(frame, clause, **keywords) == expected, clause
    assert engine.select(frame, f"{clause} AND 1 = 0") == []


def assert_all_agree(engine, known, is_outlier, new, kind, most_conditions=3):
    found = known.assign(bad=is_outlier).outliers.describe_rules(
        "bad", max_conditions=most_conditions
    )
    assert found.recall > 0.7
    assert found.match(known)[is_outlier].mean() == found.recall
    for frame in (known, new):
        if "it's" in found.features and pd.__version__ < "3":
            with pytest.raises(ValueError, match="no way to name the column.*Rename it"):
                found.to_query()
        else:
            assert frame.query(found.to_query()).index.equals(frame.index[found.match(frame)])
        if kind == "duration" and engine.dialect == "sqlite":
            with pytest.raises(ValueError, match="'sqlite' cannot express.*total_seconds"):
                found.to_sql("sqlite")
        else:
            assert_sql_equals_match(engine, frame, found)
    return found


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", SINGLE)
def test_bounds_and_gaps(kind, seed, engine):
    rng, name = np.random.default_rng(seed), NAMES[(seed + len(kind)) % len(NAMES)]
    known, new = (SINGLE[kind](rng).to_frame(name) for _ in range(2))
    values = known[name].astype(int) if kind == "digits as text" else known[name]
    values = values.replace(np.inf, np.nan) if kind == "infinite" else values
    ranks = pd.Series(pd.factorize(values, sort=True)[0]).where(values.notna()).rank(pct=True)
    is_outlier = (ranks < 0.2) if seed % 2 else (ranks > 0.8)
    assert_all_agree(engine, known, is_outlier | (values.isna() & (seed > 1)), new, kind)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", CATEGORY)
def test_levels(kind, seed, engine):
    rng, name = np.random.default_rng(seed), NAMES[(seed + len(kind)) % len(NAMES)]
    known, new = (CATEGORY[kind](rng).to_frame(name) for _ in range(2))
    levels = [level for level in known[name].dropna().unique() if str(level).strip()]
    is_named = known[name].isin(levels[: min(len(levels) - 1, 1 + seed)]).astype(bool)
    is_named |= ~known[name].isin(levels).astype(bool) & (seed > 1) & (kind != "boolean")
    assert_all_agree(engine, known, ~is_named if seed % 2 else is_named, new, kind)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", PAIR)
def test_arithmetic(kind, seed, engine):
    (draw, operation), rng = PAIR[kind], np.random.default_rng(seed)
    names = NAMES[len(kind) % 8 :][:2]
    known, new = (pd.DataFrame({name: draw(rng) for name in names}) for _ in range(2))
    a, b = (known[name] if "dates" in kind else known[name].astype(float) for name in names)
    a, b = (each.mask(each.isin([np.inf])) for each in (a, b))
    term = (a - b) if operation == "-" else a * b if operation == "*" else a / b.where(b != 0)
    ranks = term.rank(pct=True)
    found = assert_all_agree(engine, known, ranks < 0.3 if seed else ranks > 0.7, new, kind, 1)
    assert f" {operation} " in str(found.rules)


def test_a_float32_bound_holds_in_a_database_of_doubles(engine):
    doubles = pd.DataFrame({"x": np.arange(1, 100) / 10})
    for cut in (0.9, 1.1, 6.8, 8.3):
        for is_outlier in (doubles.x >= cut, doubles.x <= cut):
            found = doubles.astype("float32").assign(bad=is_outlier).outliers.describe_rules("bad")
            for frame in (doubles, doubles.astype("float32")):
                assert engine.select(frame, found.to_sql()) == doubles.index[is_outlier].tolist()


UNTESTED = ["bigquery", "clickhouse", "databricks", "mysql", "oracle", "snowflake", "spark", "tsql"]


@pytest.mark.parametrize("kind", ["float", "nullable", "huge", "codes"])
def test_any_dialect_compares_a_numeric_column_with_numbers(kind):
    values = (SINGLE | CATEGORY)[kind](np.random.default_rng(0)).dropna()
    frame, found = described(values, values.isin(sorted(set(values))[-4:]))
    for dialect in UNTESTED:
        clause = sqlglot.transpile(found.to_sql(dialect), read=dialect, write="sqlite")[0]
        assert SQLite().select(frame, clause) == frame.index[found.match(frame)].tolist() != []


@pytest.mark.parametrize(
    "kind", ["text", "boolean", "digits as text", "date", "time of day", "duration", "missing", "*"]
)
def test_an_untested_dialect_is_refused_for_anything_else(kind):
    rng = np.random.default_rng(0)
    if kind == "*":
        frame = pd.DataFrame(rng.uniform(1, 9, (ROWS, 2)), columns=["a", "b"])
        found = frame.outliers.describe_rules((frame.a * frame.b > 40).to_numpy())
    else:
        values = (SINGLE | CATEGORY).get(kind, SINGLE["float"])(rng)
        is_low = pd.factorize(values, sort=True)[0] < values.nunique() / 2
        found = described(values, values.isna() if kind == "missing" else ~is_low)[1]
    for dialect in UNTESTED:
        with pytest.raises(ValueError, match=f"'{dialect}'.*not tested on that.*'postgres'"):
            found.to_sql(dialect)


@pytest.mark.parametrize("engine", ["duckdb", "postgres"], indirect=True)
@pytest.mark.parametrize("asked", ["high", "low", "missing", "present", "product", "level"])
def test_nan_in_a_database_is_missing_as_null_is(asked, engine):
    """Both engines sort NaN above every number."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": with_gaps(rng, rng.integers(1, 9, ROWS) / 2), "y": tenths(rng) + 4})
    is_outlier = {
        "high": frame.x > 3,
        "low": frame.x < 2,
        "missing": frame.x.isna(),
        "present": frame.x.notna() & (frame.y > 5),
        "product": frame.x * frame.y > 12,
        "level": frame.x.isna() | (frame.x == 2),
    }[asked]
    known = frame.astype({"x": "category"}) if asked == "level" else frame
    found = known.outliers.describe_rules(is_outlier.to_numpy())
    assert found.match(frame).equals(is_outlier)
    half = "UPDATE t SET x = 'NaN' WHERE x IS NULL AND id % 2 = 0"
    assert_sql_equals_match(engine, frame, found, first=half)


@pytest.mark.parametrize("engine", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    ("values", "stored_as"),
    [
        ([Decimal(n) / 10 for n in range(40)], "numeric(6, 2)"),
        (np.arange(40), "smallint"),
        ([dt.date(2024, 1, 1) + dt.timedelta(n) for n in range(40)], "timestamp"),
        (pd.date_range("2024", periods=40), "date"),
        (["p", "q", "r", None], "varchar(9)"),
        (["p", "q", "r", None], "char(9)"),
        (["p", "q", "r", None], "pg_temp.letter"),
    ],
)
def test_other_column_types(values, stored_as, engine):
    values = pd.Series(np.resize(np.array(values), ROWS))
    ranks = pd.factorize(values, sort=True)[0]
    change = (
        "CREATE TYPE pg_temp.letter AS ENUM ('p', 'q', 'r'); "
        f"ALTER TABLE t ALTER x TYPE {stored_as} USING x::{stored_as}"
    )
    for is_outlier in (ranks < ranks.max() / 4, ranks > ranks.max() * 0.75):
        frame, found = described(values, is_outlier)
        assert found.recall == 1
        assert_sql_equals_match(engine, frame, found, first=change)


@pytest.mark.parametrize(
    "name", ["Mixed Case", "a`b", "back\\slash", "two\nlines", "%s", ":t", "?", 7]
)
def test_any_name_is_quoted(name, engine):
    dates = pd.Series(pd.date_range("2024", periods=200, freq="h", tz="UTC"))
    frame = pd.DataFrame({name: dates.astype(str)})
    found = frame.outliers.describe_rules((dates > dates[150]).to_numpy())
    assert found.recall == 1
    assert_sql_equals_match(engine, frame, found)


MIXED = {
    "text last": [7, 8, 9, "7", "8", "X1"],
    "text first": ["7", "8", "X1", 7, 8, 9],
    "all in both types": ["7", "8", "9", 7, 8, 9],
    "floats": [7.0, 7.5, np.nan, "7", "7.0", "7.5", "X1", ""],
    "booleans": [True, False, "True", "False", "unknown"],
}


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("cells", MIXED.values(), ids=MIXED)
def test_a_query_takes_a_number_and_its_text_for_one_level(cells, dtype, tmp_path):
    """`read_csv` gives such columns for large files, since it guesses types a chunk at a time."""
    values = pd.Series(cells * 50, dtype=object)
    for is_named in (values.isin([cell, f"{cell}".removesuffix(".0")]) for cell in cells[:2]):
        for is_outlier in (is_named, ~is_named):
            frame, found = described(values.astype(dtype), is_outlier)
            found.save(tmp_path / "rules.json")
            for rules in (found, load(tmp_path / "rules.json")):
                selected = frame.query(rules.to_query()).index
                assert selected.equals(frame.index[rules.match(frame)])
                assert len(selected) >= 50


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_a_query_from_text_codes_also_selects_the_codes_held_as_numbers(dtype):
    codes = pd.Series(["7", "8", "X1", "X2"] * 50, dtype=dtype)
    frame, found = described(codes, np.arange(200) % 4 == 0)
    assert len(frame.query(found.to_query())) == 50
    assert pd.DataFrame({"x": [7, "7", 8, 7.0]}).query(found.to_query()).index.tolist() == [0, 1, 3]


def test_mixed_types_are_text_in_a_database(engine):
    values = pd.Series(MIXED["text first"] * 50)
    is_seven = values.astype(str) == "7"
    assert_sql_selects(engine, *described(values, is_seven), is_seven)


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


def assert_sql_selects(engine, frame, found, is_outlier):
    assert found.match(frame).tolist() == list(is_outlier)
    assert_sql_equals_match(engine, frame, found)


@pytest.mark.parametrize("blank", [None, "", "\t", "\r\n", "\xa0", "\u3000 "])
def test_any_blank_is_missing(blank, engine):
    rng, is_blank = np.random.default_rng(0), np.arange(ROWS) % 7 == 0
    levels = pd.Series(rng.choice(list("abcdefgh"), ROWS)).mask(is_blank, blank)
    for is_outlier in (is_blank | (levels == "a"), ~is_blank & (levels < "c")):
        assert_sql_selects(engine, *described(levels, is_outlier), is_outlier)
    numbers = rng.normal(50, 10, ROWS).round(1)
    for is_outlier in (is_blank, (numbers < 40) & ~is_blank):
        texts = pd.Series([f"\t{number}" for number in numbers]).mask(is_blank, blank)
        assert_sql_selects(engine, *described(texts, is_outlier), is_outlier)


@pytest.mark.parametrize(
    ("step", "spec"),
    [("10ms", "milliseconds"), ("7us", "microseconds"), ("min", "minutes"), ("s", "auto")],
)
@pytest.mark.parametrize("zone", [None, "+02:00"])
def test_dates_as_text_are_compared_as_dates(step, spec, zone, engine):
    if zone and step == "7us" and engine.dialect == "sqlite":
        zone = None  # SQLite refuses that.
    dates = pd.Series(pd.date_range("2024-03-01", periods=200, freq=step, tz=zone).repeat(2))
    texts = dates.map(lambda date: date.isoformat(timespec=spec))
    for is_outlier in (dates > dates[340], dates <= dates[20], dates == dates[0]):
        assert_sql_selects(engine, *described(texts, is_outlier), is_outlier)


@pytest.mark.parametrize("zone", ["+0200", " -0530", " +02:00", " Z", "any"])
@pytest.mark.parametrize("day", ["{:%Y-%m-%d} ", "{:%Y-%m-%d}T"])
def test_every_spelling_of_an_iso_date_selects_the_same_rows(day, zone, engine):
    dates = pd.Series(pd.date_range("2024-03-01", periods=200, freq="17min"))
    zones = np.resize(["", "Z", " +0000", "-00:00"] if zone == "any" else [zone], 200)
    texts = dates.map(lambda date: f"{day.format(date)}{date.hour}:{date:%M:%S}") + zones
    frame, found = described(texts, is_outlier := dates > dates[180])
    assert_sql_selects(engine, frame, found, is_outlier)


@pytest.mark.parametrize(
    "texts",
    [
        [f"{n:,}".replace(",", ".") for n in range(500, 1_500, 10)],
        [f"${n}" for n in range(100)],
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


def test_numbers_among_unreadable_text_are_matched_but_not_exported():
    frame, found = described(["<1", *(str(n / 2) for n in range(2, 101))], np.arange(100) >= 80)
    assert found.match(frame).sum() == 20
    for write in (found.to_query, found.to_sql):
        with pytest.raises(ValueError, match="Convert .*pd.to_numeric"):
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
        SQLite().select(frame.rename(columns={"x": "y"}), found.to_sql("sqlite"))
