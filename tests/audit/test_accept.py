"""`accept=` leaves out what a person has found fine, and nothing else."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pandas_outlier import load

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")

# The `issues` of the three reports of `shipment_reports`, as version 0.2 wrote them. Never edit it.
STORED_ISSUES = Path(__file__).with_name("accepted_with_0.2.csv")

TRIPS = {
    "none": lambda lines: lines,
    "csv": lambda lines: pd.read_csv(io.StringIO(lines.to_csv())),
    "csv as text": lambda lines: pd.read_csv(
        io.StringIO(lines.to_csv()), dtype=str, keep_default_na=False
    ),
    "excel": lambda lines: through_excel(lines),
    # pandas 2 warns when it tries an infinite value as an integer.
    "nullable": np.errstate(invalid="ignore")(pd.DataFrame.convert_dtypes),
}
any_trip = pytest.mark.parametrize("trip", TRIPS.values(), ids=TRIPS)


def through_excel(lines):
    lines.to_excel(file := io.BytesIO())
    return pd.read_excel(file)


def shipments(rows=1_500, seed=0):
    """A clean table with a key, a sum, a lookup and two dates in order."""
    rng = np.random.default_rng(seed)
    depot = rng.integers(0, 30, rows)
    frame = pd.DataFrame(
        {
            "parcel": [f"PX-{seed}{n:05}" for n in rng.permutation(90_000)[:rows]],
            "depot": [f"D{100 + n}" for n in depot],
            "region": np.array(["Coast", "Highlands", "Plains", "Islands", "Valley"])[depot % 5],
            "service": rng.choice(["standard", "express", "freight"], rows),
            "kg": rng.normal(20, 3, rows).round(1),
            "net": rng.uniform(10, 90, rows).round(2),
            "tax": rng.uniform(1, 9, rows).round(2),
            "sent": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
        }
    )
    frame["gross"] = (frame.net + frame.tax).round(2)
    return frame.assign(arrived=frame.sent + pd.to_timedelta(rng.integers(1, 6, rows), "D"))


def faulty_shipments():
    frame = shipments()
    frame.loc[0, "kg"] = 77.7
    frame.loc[10:19, "kg"] = -999
    frame.loc[20, "gross"] += 13
    frame.loc[30, ["depot", "region"]] = ["D100", "Valley"]
    frame.loc[40:41, "service"] = ["exprses", "freight "]
    frame.loc[50, "arrived"] -= pd.Timedelta(days=40)
    frame.loc[60, "parcel"] = "unknown"
    frame.loc[70, "parcel"] = frame.parcel[71]
    frame.loc[80, "net"] = np.nan
    return frame


def shipment_reports(accept=None):
    """Faults in cells, violations of the user's checks, and changes from a baseline."""
    checks = {"light": "kg <= 28", "taxed": "tax < 0.8 * net"}
    batch = shipments(600, seed=1).drop(columns="arrived")
    batch["kg"] += 4
    batch.loc[:199, "service"] = "express"
    return [
        faulty_shipments().outliers.report(accept=accept),
        shipments().outliers.report(checks=checks, unique=["depot", "sent"], accept=accept),
        shipments().outliers.fit().report(batch, on_mismatch="report", accept=accept),
    ]


def violating_rows(frame, **keywords):
    issues = frame.outliers.report(**keywords).issues
    return sorted(row for rows in issues.positions[issues.cause == "check"] for row in rows)


@pytest.fixture(scope="module")
def issues():
    return pd.concat(report.issues for report in shipment_reports())


def test_issues_that_were_stored_with_version_0_2_are_still_accepted(issues):
    assert len(issues) > 12
    for report in shipment_reports(accept=pd.read_csv(STORED_ISSUES)):
        assert report.issues.key.tolist() == []


@pytest.mark.parametrize("trip", ["csv as text", "excel", "nullable"])
def test_issues_are_accepted_without_their_sentences(trip, issues):
    for report in shipment_reports(accept=TRIPS[trip](issues.assign(text="checked"))):
        assert report.issues.key.tolist() == []


@any_trip
def test_a_line_of_find_leaves_out_its_own_finding_and_no_other(trip):
    frame = faulty_shipments()
    found = frame.outliers.find()
    assert {0, 10, 20, 30, 40, 50, 60, 80} <= set(found.index)
    for is_fine in (found.index < 35, found.index >= 35):
        lines = trip(found[is_fine].drop(columns="reason"))
        left = frame.set_axis(frame.index + 7).outliers.find(accept=lines)
        assert sorted(left.reason) == sorted(found.reason[~is_fine])


def test_one_table_may_hold_lines_of_both_kinds_and_empty_lines():
    frame = faulty_shipments()
    found, issues = frame.outliers.find(), frame.outliers.report().issues
    lines = pd.concat([found.loc[[0]].astype(object), issues[issues.low == -999].astype(object)])
    left = frame.outliers.find(accept=TRIPS["csv"](lines).reindex(range(4)))
    assert set(found.index) - set(left.index) == {0, *range(10, 20)}


def fees(groups, name="plan"):
    """Only the first group pays a fee, but for row 0 in the second and row 1 in the third."""
    rng = np.random.default_rng(0)
    codes = np.r_[1, 2, rng.integers(0, 3, 1_998)]
    frame = pd.DataFrame({name: pd.Series(groups).take(codes).array, "age": rng.normal(size=2_000)})
    return frame.assign(fee=np.r_[4, 4, np.where(codes == 0, rng.integers(1, 9, 2_000), 0)[2:]])


@pytest.mark.parametrize("trip", [TRIPS["csv"], TRIPS["excel"]], ids=["csv", "excel"])
@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("plan", ["paid", "trial", "staff"]),
        ("plan", [1, 2, 3]),
        ("plan", ["paid", "7", 8]),
        ("plan", ["paid", None, "staff"]),
        ("plan", ["paid", "trial", None]),
        ("plan", ["paid", "free and easy", "free and open"]),
        ("plan", ["paid", "it's >= 1", 'it\'s "notna"']),
        ("plan", ["paid", "a\tb\\", "a\nb\\"]),
        ("plan", ["paid", "on_x0020_trial", "staff"]),
        ("terms and plan", ["paid", "trial", "staff"]),
    ],
)
def test_a_value_is_accepted_only_in_its_own_group(name, groups, trip):
    frame = fees(groups, name)
    found = frame.outliers.find(about="fee")
    left = frame.outliers.find(about="fee", accept=trip(found.loc[[0]].assign(reason="checked")))
    assert ({0, 1} & set(found.index), {0, 1} & set(left.index)) == ({0, 1}, {1})


def test_a_line_of_find_is_accepted_by_a_loaded_baseline_on_another_day(tmp_path):
    frame = fees(["paid", "trial", "staff"])
    frame[2:].outliers.fit().save(tmp_path / "baseline.json")
    baseline = load(tmp_path / "baseline.json")
    line = TRIPS["csv"](baseline.find(frame[:50]).loc[[0]])
    assert baseline.find(frame.loc[[9, 1, 0]].assign(age=0.5), accept=line).index.tolist() == [1]


def test_a_total_is_accepted_only_where_about_the_same_was_expected():
    frame = shipments()
    frame.loc[:1, ["net", "tax", "gross"]] = [[30.5, 4.25, 55.0], [70.5, 5.25, 55.0]]
    found = frame.outliers.find(about="gross")
    left = frame[:1_400].outliers.find(about="gross", accept=found.loc[[0]])
    assert ({0, 1} & set(found.index), {0, 1} & set(left.index)) == ({0, 1}, {1})


@pytest.mark.parametrize("level", ["007", "NA", "true", "2024-01-05"])
@pytest.mark.parametrize("trip", [TRIPS["csv"], TRIPS["excel"]], ids=["csv", "excel"])
def test_a_level_is_accepted_after_a_file_has_changed_its_type(level, trip):
    frame = shipments()
    frame.loc[:1, ["depot", "region"]] = [["D100", level], ["D100", "Valley"]]
    found = frame.outliers.find()
    left = frame.outliers.find(accept=trip(found.loc[[0]]))
    assert ({0, 1} & set(found.index), {0, 1} & set(left.index)) == ({0, 1}, {1})


def test_a_level_does_not_cover_another_spelling_of_the_same_number():
    frame = shipments()
    frame.loc[:1, ["depot", "region"]] = [["D100", "1.1"], ["D100", "1.10"]]
    assert 1 in frame.outliers.find(accept=frame.outliers.find().loc[[0]]).index


def test_peers_is_never_run_as_code(tmp_path):
    frame, path = fees(["paid", "trial", "staff"]), tmp_path / "written.csv"
    line = frame.outliers.find().loc[[0]].assign(peers=f"fee.to_csv({str(path)!r}) == 1")
    assert 0 in frame.outliers.find(accept=line).index
    assert not path.exists()


def test_a_line_whose_group_is_only_in_its_sentence_is_refused():
    frame = fees(["paid", "trial", "staff"], name=7)
    line = frame.outliers.find(about="fee").loc[[0]]
    with pytest.raises(ValueError, match="no `peers`.*matching line of its `issues`"):
        frame.outliers.find(about="fee", accept=line)


@any_trip
@pytest.mark.parametrize("kind", ["share", "shift", "count", "repeat", "gap"])
def test_a_line_about_the_whole_table_is_refused_without_its_key(kind, trip):
    line = pd.DataFrame({"column": ["kg"], "kind": kind, "evidence": 9.5, "reason": "kg is up."})
    with pytest.raises(ValueError, match="line of `overall`.*matching line of its `issues`"):
        shipments(50).outliers.report(accept=trip(line))


@any_trip
def test_a_violation_is_refused_without_its_key(trip):
    line = fees([1, 2, 3]).outliers.find().loc[[0]].assign(evidence=np.inf)
    with pytest.raises(ValueError, match="violation of checks=.*matching line of its `issues`"):
        shipments(50).outliers.report(accept=trip(line))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("fine.csv", "takes a table.*got str"),
        (pd.DataFrame({"text": ["kg is high."]}), "lacks 'column', 'kind'"),
        (pd.DataFrame({"column": ["kg"], "kind": "extreme"}), "lacks 'value'"),
        (pd.DataFrame({"key": ["kg: high"]}), "lacks 'low', 'high'"),
        (pd.DataFrame({"key": ["k"], "low": 1, "high": "2,5"}), "'high' must hold numbers.*'2,5'"),
        (pd.DataFrame({"key": ["k"], "low": 1, "high": 2, "rows": "few"}), "'rows' must hold"),
    ],
)
def test_a_table_that_cannot_be_read_is_named(lines, message):
    with pytest.raises(ValueError, match=message):
        shipments(50).outliers.find(accept=lines)


@any_trip
def test_an_accepted_violation_covers_its_range_of_values_and_no_more(trip):
    frame, checks = shipments(300), ["kg < 35"]
    frame.loc[:1, "kg"] = [36 + 1 / 3, 38 + 1 / 7]
    fine = trip(frame.outliers.report(checks=checks).issues)
    frame.loc[2:6, "kg"] = [37, 37.5, 36.3, 38.2, np.inf]
    assert violating_rows(frame, checks=checks, accept=fine) == [4, 5, 6]


def test_the_values_between_two_accepted_ranges_are_not_covered():
    def with_weight(*weights):
        return shipments(300).assign(kg=lambda frame: np.r_[weights, frame.kg[len(weights) :]])

    fine = [with_weight(kg).outliers.report(checks="kg < 35").issues for kg in (40, np.inf)]
    assert violating_rows(with_weight(40, np.inf, 50), checks="kg < 35", accept=fine) == [2]


def test_an_accepted_range_does_not_cover_a_missing_value():
    frame, checks = shipments(300), ["kg.notna() and kg < 35"]
    frame.loc[0, "kg"] = 36
    fine = frame.outliers.report(checks=checks).issues
    frame.loc[1, "kg"] = np.nan
    assert violating_rows(frame, checks=checks, accept=fine) == [1]


@pytest.mark.parametrize(
    ("user_checks", "column", "value"),
    [
        ({"checks": "tax < net"}, "tax", 95.0),
        ({"checks": "service != 'drone'"}, "service", "drone"),
        ({"checks": "sent >= '2024-01-01'"}, "sent", pd.Timestamp("2023-12-30")),
        ({"checks": "kg.notna()"}, "kg", np.nan),
        ({"unique": "parcel"}, "parcel", "PX-099999"),
    ],
)
def test_a_violation_without_a_range_covers_no_more_rows_than_it_had(user_checks, column, value):
    def violated(rows):
        frame = shipments(200)
        frame.loc[rows, column] = value
        return frame

    fine = through_excel(violated([0, 1, 2]).outliers.report(**user_checks).issues)
    assert violating_rows(violated([5, 6, 7]), accept=fine, **user_checks) == []
    worse = violated([0, 1, 2, 3])
    assert violating_rows(worse, accept=[fine, fine], **user_checks)[-3:] == [1, 2, 3]


@pytest.mark.parametrize(("rows", "is_accepted"), [(70, True), (10, False)])
def test_an_accepted_quiet_day_does_not_hide_an_almost_empty_one(rows, is_accepted):
    rng = np.random.default_rng(0)

    def day(number, rows):
        start = pd.Timestamp("2024-01-01") + pd.Timedelta(days=number)
        at = start + pd.to_timedelta(np.linspace(0, 86_399, rows).round(), "s")
        return pd.DataFrame({"at": at, "kg": rng.normal(50, 5, rows)})

    history = pd.concat([day(k, rng.poisson(200)) for k in range(60)], ignore_index=True)
    baseline = history.outliers.fit(time="at")
    accepted = baseline.report(day(60, 95)).issues
    assert "count" in set(accepted.cause)
    later = baseline.report(day(61, rows), accept=accepted)
    assert ("count" not in set(later.issues.cause)) == is_accepted
