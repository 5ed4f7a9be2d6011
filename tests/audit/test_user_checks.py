"""`checks=` and `unique=` mean what they mean in pandas, but for three documented exceptions."""

import itertools
import operator

import numpy as np
import pandas as pd
import pytest

from pandas_outlier import OutlierWarning, load
from pandas_outlier._audit.user_checks.checker import Checker
from pandas_outlier._audit.user_checks.options import UserChecks

ROWS = 40
SIGNS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
INTEGERS = ["int8", "uint8", "int32", "uint32", "int64", "uint64"]
NULLABLE = ["Int8", "UInt16", "Int64", "UInt64", "Float64", "float64", "uint8[pyarrow]", object]
TEXTS = [object, "string", "string[pyarrow]", "category"]
DATES = ["datetime64[ns]", "datetime64[s]", "timestamp[us][pyarrow]"]
WORDS = ["7", "007", "7.0", "1003", "1.1", "1.10"]
DAYS = [pd.Timestamp("2024-02-27") + pd.Timedelta(days=day) for day in range(5)]


def violations(frame, check=None, unique=None):
    """Return the positions of the rows that violate one check."""
    found = list(Checker(frame, {}).broken(UserChecks.of(check, unique)))
    return found[0].rows.tolist() if found else []


def random_frame(rng, has_missing):
    """Return a frame of random dtypes, and its rows as Python values with None for missing."""
    numbers = NULLABLE if has_missing else INTEGERS + NULLABLE
    text_dtype, date_dtype = pick(rng, TEXTS), pick(rng, DATES)
    columns = {name: ([0, 1, 2, 7, 100, 120], pick(rng, numbers)) for name in "abc"}
    columns |= {"s": (WORDS, text_dtype), "d": (DAYS, date_dtype), "e": (DAYS, date_dtype)}
    cells = {
        name: [pick(rng, values + [None] * has_missing) for _ in range(ROWS)]
        for name, (values, _) in columns.items()
    }
    frame = pd.DataFrame({name: pd.Series(cells[name], dtype=columns[name][1]) for name in cells})
    rows = [{name: cells[name][row] for name in cells} for row in range(ROWS)]
    return frame.set_axis(rng.integers(0, 9, ROWS)), rows


def pick(rng, options):
    return options[rng.integers(len(options))]


def strict(function, *parts):
    """Return a function of a row that is None wherever one of its parts is, as in SQL."""

    def of_row(row):
        values = [part(row) for part in parts]
        return None if any(value is None for value in values) else function(*values)

    return of_row


def random_number(rng, depth):
    """Return the text of a numeric expression, and a function that computes it for one row."""
    if depth == 0:
        name = pick(rng, "abc")
        return name, operator.itemgetter(name)
    (left, f), (right, g) = random_number(rng, depth - 1), random_number(rng, rng.integers(depth))
    sign = pick(rng, list(ARITHMETIC))
    return f"({left} {sign} {right})", strict(ARITHMETIC[sign], f, g)


def random_comparison(rng, depth):
    sign, word, day = pick(rng, list(SIGNS)), pick(rng, WORDS), pick(rng, DAYS)
    (left, f), (right, g) = random_number(rng, rng.integers(depth + 1)), random_number(rng, 0)
    s, d, e = map(operator.itemgetter, "sde")
    options = [
        (f"{left} {sign} {right}", strict(SIGNS[sign], f, g)),
        (f"{left} {sign} 7", strict(lambda x: SIGNS[sign](x, 7), f)),
        (f"{right} not in [1, 100]", strict(lambda x: x not in (1, 100), g)),
        (f"{right}.notna()", lambda row: g(row) is not None),
        (f"s != '{word}'", strict(lambda x: x != word, s)),
        (f"s in ['{word}', '7']", strict(lambda x: x in (word, "7"), s)),
        (f"s.str.startswith('{word[0]}')", strict(lambda x: x.startswith(word[0]), s)),
        (f"d {sign} e", strict(SIGNS[sign], d, e)),
        (f"d < '{day.date()}'", strict(lambda x: x < day, d)),
        ("d.dt.month == 2", strict(lambda x: x.month == 2, d)),
    ]
    return pick(rng, options)


def random_check(rng, depth, arithmetic):
    """Return the text of a check, and a function that gives True, False or None for one row."""
    if depth == 0:
        return random_comparison(rng, arithmetic)
    (left, f), (right, g) = (random_check(rng, rng.integers(depth), arithmetic) for _ in range(2))
    word = pick(rng, ["and", "&", "or", "|", "not", "~", "=="])
    if word in ("not", "~"):
        return f"{word} ({left})", strict(operator.not_, f)
    if word == "==":
        return f"({left}) == ({right})", strict(operator.eq, f, g)
    combine = all if word in ("and", "&") else any

    def of_row(row):
        """The result is known if it is the same whatever the unknown sides are."""
        sides = ([True, False] if side is None else [side] for side in (f(row), g(row)))
        results = set(map(combine, itertools.product(*sides)))
        return results.pop() if len(results) == 1 else None

    return f"({left}) {word} ({right})", of_row


@pytest.mark.parametrize("seed", range(20))
def test_without_missing_values_or_overflow_a_check_is_what_pandas_evaluates(seed):
    rng = np.random.default_rng(seed)
    frame, _ = random_frame(rng, has_missing=False)
    for _ in range(12):
        check, _ = random_check(rng, rng.integers(4), arithmetic=0)
        holds = frame.eval(check, engine="python").to_numpy(bool)
        assert violations(frame, check) == np.flatnonzero(~holds).tolist(), (check, frame.dtypes)


@pytest.mark.parametrize("has_missing", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_a_check_follows_three_valued_logic_in_exact_integers(seed, has_missing):
    rng = np.random.default_rng(seed)
    frame, rows = random_frame(rng, has_missing)
    for _ in range(12):
        check, reference = random_check(rng, rng.integers(4), arithmetic=2)
        expected = [at for at, row in enumerate(rows) if reference(row) is False]
        assert violations(frame, check) == expected, (check, frame.dtypes)


@pytest.mark.parametrize("seed", range(10))
def test_unique_finds_the_keys_that_an_earlier_row_has(seed):
    rng = np.random.default_rng(seed)
    frame, rows = random_frame(rng, has_missing=True)
    for names in (["s"], ["a"], ["d"], ["s", "b"]):
        keys = [[row[name] for name in names] for row in rows]
        expected = [at for at, key in enumerate(keys) if None not in key and key in keys[:at]]
        assert violations(frame, unique=names) == expected


@pytest.mark.parametrize(
    "check",
    [
        "a > 1 & b < 3 | a == 0",
        "1 < a <= b + 2",
        "a / b < 2",
        "a // 2 == b % 3",
        "a ** 2 > -b",
        "(a & b) == 0",
        "a == [1, 2]",
        "a != [1, 2]",
        "a + 2 in b",
        "'x&y' in `the word`",
        "`the word` < 'n'",
        "`the word`.str.len() > 1",
        "`the word`.str.contains('N', case=False)",
        "`the word`.str[0] == 'x'",
        "abs(a - b) < sqrt(a) + log(b)",
        "a.between(1, 3, inclusive='left')",
        "a.le(b) and a < inf",
        "a < a.mean()",
        "a.cumsum() < 40",
        "a.groupby(b).transform('sum') > 14",
        "~a.duplicated()",
        "a.map(a.value_counts()) > 7",
        "a.isin(b.mode())",
        "index < 20 or a > 2",
        "small == 0.1",
        "size <= 'M'",
        "flag",
        "flag == (a > 2)",
        "span < '2 days'",
    ],
)
def test_the_syntax_of_eval_means_what_it_does_there(check):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 5, (2, ROWS))
    frame = pd.DataFrame({"a": a, "b": b, "the word": rng.choice(["x&y", "n", "m|"], ROWS)})
    frame["small"], frame["flag"] = (a / 10).astype("float32"), b > 2
    frame["size"] = pd.Categorical.from_codes(a % 3, ["S", "M", "L"], ordered=True)
    frame["span"] = pd.to_timedelta(a, "D")
    with np.errstate(all="ignore"):
        expected = np.flatnonzero(~frame.eval(check, engine="python")).tolist()
    assert 0 < len(expected) < ROWS
    assert violations(frame, check) == expected


@pytest.mark.parametrize(
    ("dtype", "a", "b", "check"),
    [
        ("uint64", [2**64 - 1, 2**64 - 2], [2**64 - 2, 2**64 - 1], "a - b == 1"),
        ("UInt64", [2**64 - 1, 2**64 - 2, None], [2, 2, 2], "a % b == 1 and a / b > 0"),
        ("int64", [2**62, -(2**62)], [4, 4], "a * b > 0"),
        ("Int64", [2**62, -(2**62), None], [2**62, 0, 1], "a + b + 1 > a + b > 0"),
        ("int64", [-(2**63), 1], [0, 0], "abs(a) > 1 and -a > 1"),
        ("int64", [10, 1], [400, 400], "a ** b > 1"),
        ("int64", [2**62, 2**62], [0, 0], "a.cumsum() <= 2**62"),
        ("uint8", [5, 4], [0, 0], "a.diff() > 0"),
        ("int8", [100, 1], [100, 1], "a.mul(b) == 10_000"),
    ],
)
def test_integers_do_not_overflow(dtype, a, b, check):
    assert violations(pd.DataFrame({"a": a, "b": b}, dtype=object).astype(dtype), check) == [1]


@pytest.mark.parametrize(
    ("a", "b", "check", "expected"),
    [
        (["$1,200", "$90", "n/a"], [100, 100, 100], "a > b", [1]),
        (["$1,200", "$90"], ["$950", "$100"], "a > b", [1]),
        (["$1,200", "$90"], ["$950", "$100"], "a + b > 200 and a * 2 > 0 and a.abs() > 0", [1]),
        (["007", "7", "8"], [0, 0, 0], "a != 7", [0, 1]),
        (["007", "7", "8"], ["7", "7", "8"], "a == b", [0]),
        (["10", "9"], [0, 0], "a < '5'", [1]),
        (["PK", "1", "2", "KG", "n/a"], [0] * 5, "a in [1, 'PK']", [2, 3]),
        (["PK", "1"], [1, 1], "a != b", [1]),
        (["9007199254740993", "9007199254740992"], [0, 0], "a != 9007199254740992", [1]),
        (["13.01.2024", "01.02.2024"], [0, 0], "a >= '2024-01-20'", [0]),
        (["13.01.2024", "01.02.2024"], [0, 0], "a > '01.02.2024'", [0, 1]),
        (["13.01.2024", "01.02.2024"], [0, 0], "a in ['2024-02-01']", [0]),
        (["13.01.2024", "01.02.2024"], [0, 0], "a.dt.month == 1", [1]),
        (["13.01.2024", "01.02.2024"], [0, 0], "a.str.endswith('.01.2024')", [1]),
        (["13.01.2024", "01.03.2024"], ["01.02.2024", "02.02.2024"], "a <= b", [1]),
        (["13.01.2024", "01.03.2024"], DAYS[:2], "b - a > '0 days'", [1]),
        (["2024-01-01 09:00+02:00", "2024-01-01 08:00+02:00"], [0, 0], "a.dt.hour > 8", [1]),
        (["9 days 00:00:00", "10 days 00:00:00"], [0, 0], "a < '9 days 12:00:00'", [1]),
        (DAYS[:2], [0, 0], "a != '2024-02-28' and a not in ['2024-03-05']", [1]),
    ],
)
@pytest.mark.parametrize("dtype", [object, "string"])
def test_text_is_a_number_or_date_only_beside_one(a, b, check, expected, dtype):
    frame = pd.DataFrame({"a": a, "b": b})
    frame = frame.astype({name: dtype for name in "ab" if isinstance(frame[name][0], str)})
    assert violations(frame, check) == expected


def test_text_that_cannot_be_compared_with_a_number_is_not_passed_in_silence():
    frame = pd.DataFrame({"views": ["961", "2.5K", "1200"], "pay": ["1,268", "2,500", "3,100"]})
    with pytest.warns(OutlierWarning, match="'views' such as '2.5K' as missing"):
        assert violations(frame, "views < 1000") == [2]
    for check in ("pay < 2000", "pay != 2500"):
        with pytest.raises(ValueError, match="'pay' such as '1,268' cannot be read as numbers"):
            violations(frame, check)


@pytest.mark.parametrize("check", ["store != '1003'", "store not in ['1003']"])
def test_quoted_digits_equal_no_number_and_a_warning_says_so(check):
    with pytest.warns(OutlierWarning, match="numbers in 'store' with the text '1003'"):
        assert violations(pd.DataFrame({"store": [1002, 1003]}), check) == []


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("a.between(0, b)", [0]),
        ("0 <= a <= b", [0]),
        ("b.fillna(0) > 0", [0, 1]),
        ("b.isna() == (a < 0)", [1]),
        ("a > a.shift()", [2]),
        ("mail.str.contains('@')", [1]),
        ("mail.str.contains('@', na=False)", [0, 1]),
        ("not paid", [2]),
    ],
)
def test_a_missing_value_excuses_only_what_depends_on_it(check, expected):
    frame = pd.DataFrame({"a": [-1, 5, 2], "b": [None, None, 3], "paid": [None, False, True]})
    frame["mail"] = pd.Series([None, "x", "x@y"], dtype=object)
    assert violations(frame, check) == expected


@pytest.fixture(params=["report", "fit", "load"])
def report(request, tmp_path):
    """Return a function that reports on a batch: by itself, or against a baseline."""
    baseline = orders(0).outliers.fit()
    if request.param == "load":
        baseline.save(tmp_path / "baseline.json")
        baseline = load(tmp_path / "baseline.json")
    if request.param == "report":
        return lambda batch, **keywords: batch.outliers.report(**keywords)
    return baseline.report


def orders(seed):
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 60, 100), "D")
    stores, kg = rng.choice(["101", "102", "103"], 100), rng.normal(9, 1, 100).round(1)
    return pd.DataFrame({"store": stores, "kg": kg, "day": days.strftime("%d/%m/%Y")})


@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
def test_reports_judge_the_frame_as_it_is(report):
    batch = orders(1)
    checks = {"open": "store != '103'", "early": "day < '2024-02-01'"}
    positions = report(batch, checks=checks).issues.set_index("key").positions
    assert positions["check: open"] == np.flatnonzero(batch.store == "103").tolist()
    assert positions["check: early"] == np.flatnonzero(batch.day.str.contains("/02/")).tolist()


@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
def test_a_check_that_judged_no_row_is_an_issue(report):
    batch = orders(1).assign(mail=np.nan)
    user_checks = {"checks": {"at": "mail.str.contains('@') or mail > 'a'"}, "unique": "mail"}
    result = report(batch, **user_checks)
    issues = result.issues[result.issues.cause == "check"]
    assert set(issues.key) == {"check judged no row: at", "unique judged no row: mail"}
    assert (issues.rows.sum(), result.verdict) == (0, "fail")
    assert "the check 'at' judged no row" in result.summary().replace("The check", "the check")
    assert "judged no row" in result.to_html()
    assert "check" not in set(result.fixes.cause)
    assert "check" not in set(report(batch, accept=issues, **user_checks).issues.cause)
    later = report(batch.assign(mail="1"), accept=issues, **user_checks).issues
    assert later.rows[later.cause == "check"].tolist() == [100, 99]


@pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")
def test_a_baseline_knows_the_order_of_day_and_month_that_a_batch_leaves_open():
    batch = orders(1)[:2].assign(day=["02/01/2024", "01/02/2024"])
    issues = orders(0).outliers.fit().report(batch, checks="day < '2024-02-01'").issues
    assert issues.positions[issues.cause == "check"].tolist() == [[1]]
