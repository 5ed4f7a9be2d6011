"""Repeated rows and repeated keys: found where they are errors, and only once."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(8)


def words(rng, count):
    return np.array(["".join(rng.choice(list("abdeiklmorstu"), 7)) for _ in range(count)], object)


def repeated(frame):
    issues = frame.outliers.report().issues
    return issues.positions[issues.cause == "repeat"].tolist()


@pytest.mark.parametrize("length", [1, 4])
@pytest.mark.parametrize("categories", [1, 3])
def test_copies_are_found_where_only_text_tells_the_rows_apart(rng, length, categories):
    frame = pd.DataFrame({"title": [" ".join(words(rng, length)) for _ in range(700)]})
    for j in range(categories):
        frame[f"shelf {j}"] = rng.choice(["top", "bottom"], 700)
    assert repeated(frame) == []
    assert repeated(pd.concat([frame, frame[::100]])) == [list(range(700, 707))]


def test_copies_are_found_beside_titles_that_come_again_with_other_values(rng):
    frame = pd.DataFrame({"title": [" ".join(words(rng, 3)) for _ in range(700)]})
    frame["shelf"] = rng.choice(["top", "bottom"], 700)
    assert repeated(pd.concat([frame, frame[:20].assign(shelf="lent"), frame[50:56]])) == [
        list(range(720, 726))
    ]


def test_namesakes_are_no_copies(rng):
    names = rng.choice(words(rng, 100), 2_000) + " " + rng.choice(words(rng, 200), 2_000)
    frame = pd.DataFrame({"name": names, "member": rng.choice(["yes", "no"], 2_000)})
    assert frame.duplicated().sum() > 30
    assert repeated(frame) == []


def orders(rng):
    frame = pd.DataFrame(rng.uniform(10, 90, (1_500, 2)).round(2), columns=["net", "kg"])
    return frame.assign(order=[f"PO-{k:05}" for k in range(1_500)])


def test_copied_rows_are_one_issue_and_their_originals_are_not_dropped(rng):
    frame = orders(rng)
    loaded_twice = pd.concat([frame, frame[:9]], ignore_index=True)
    report = loaded_twice.outliers.report()
    assert report.issues.key.tolist() == ["repeat: rows"]
    assert set(report.cells.key) == {"repeat: rows"}
    pd.testing.assert_frame_equal(report.repair(fixes=report.fixes), frame)
    assert loaded_twice.outliers.report(accept=report.issues).verdict == "pass"


def test_accepted_copies_hide_no_key_that_two_different_rows_share(rng):
    frame = orders(rng)
    frame = pd.concat([frame, frame[:9]], ignore_index=True)
    accepted = frame.outliers.report().issues
    frame.loc[500, "order"] = frame.order[900]
    assert frame.outliers.report(accept=accepted).issues.positions.tolist() == [[500, 900]]


@pytest.mark.parametrize(("versions", "is_found"), [([2] * 12, False), ([2] * 11 + [1], True)])
def test_a_key_may_come_again_with_a_new_version(rng, versions, is_found):
    frame = orders(rng).assign(version=1)
    frame = pd.concat([frame, frame[:12].assign(version=versions, net=50.0)], ignore_index=True)
    assert ("order: not unique" in set(frame.outliers.report().issues.key)) == is_found


@pytest.mark.parametrize(("stint", "is_found"), [(2, False), (1, True)])
def test_a_pair_of_columns_is_no_key_if_a_third_numbers_its_repeats(rng, stint, is_found):
    index = pd.MultiIndex.from_product([words(rng, 60), range(1990, 2020)], names=["who", "year"])
    frame = index.to_frame(index=False).assign(stint=1, runs=rng.uniform(0, 99, 1_800).round(1))
    frame = pd.concat([frame, frame[::200].assign(stint=stint, runs=50.05)], ignore_index=True)
    assert bool(repeated(frame)) == is_found
