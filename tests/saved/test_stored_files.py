"""Files that users stored open in every later release. Those in format_*/ must never change.

Damaged ones give a clear error, or at the least an object that works.
"""

import json
import random
import warnings
from pathlib import Path

import pandas as pd
import pytest
import tables
from answers import as_clusters, assert_same
from saved_models import KINDS, SECRET, answers, invoices, new_rows, with_checksum, with_people

from pandas_outlier import load

ROUNDS = 80
STORED = Path(__file__).parent / "format_1"


def stored(kind):
    return json.loads((STORED / f"{kind}.json").read_bytes())


@pytest.fixture
def opened(tmp_path):
    def open_text(text):
        path = tmp_path / "model.json"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(path)

    return open_text


@pytest.mark.parametrize("kind", ["rules", "clusters", "subspaces"])
def test_a_stored_model_answers_the_same_for_good(kind):
    found = answers(load(STORED / f"{kind}.json"))
    for own, expected in zip(found, stored("answers")[kind], strict=True):
        assert_same(own, expected, 1e-12)


def test_stored_rules_select_the_same_rows_by_query():
    rules = load(STORED / "rules.json")
    assert new_rows().query(rules.to_query()).index.tolist() == stored("answers")["rules"][1]


def test_a_stored_baseline_flags_the_plain_errors():
    found = load(STORED / "baseline.json").find(new_rows()).column
    assert found[[1, 2]].tolist() == ["total", "weight"]
    assert len(found) <= 8


def test_a_file_may_be_laid_out_anew(opened):
    text = json.dumps(stored("rules"), sort_keys=True, indent=4).replace("\n", "\r\n")
    assert opened(text.encode("utf-8-sig")).rules == load(STORED / "rules.json").rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not whole, valid JSON"),
        (b"\x80\x04\x95 a pickle", "not whole, valid JSON"),
        ("[" * 100_000, "not whole, valid JSON"),
        ((STORED / "rules.json").read_text()[:300], "cut short"),
        ("[1]", "`save` did not write it"),
        ('{"rules": []}', "`save` did not write it"),
        ('{"format": "pandas_outlier", "version": 5}', "version 5 .* upgrade pandas_outlier"),
        ('{"format": "pandas_outlier", "version": true}', "version should be a whole number"),
        ('{"format": "pandas_outlier", "version": 1}', "damaged: kind is missing"),
    ],
    ids=range(9),
)
def test_a_foreign_or_cut_file_says_so(opened, text, message):
    with pytest.raises(ValueError, match=message):
        opened(text)


def test_an_edit_is_noticed_and_a_fault_is_located(opened):
    document = stored("rules")
    document["rules"][0]["text"] = "quantity > 3"
    with pytest.raises(ValueError, match="changed after it was saved"):
        opened(json.dumps(document))
    document["rules"][1]["conditions"][0]["column"] = "colour"
    with pytest.raises(ValueError, match=r"rules\[1\].conditions\[0\].column should be among"):
        opened(json.dumps(document))


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def damage(document, rng):
    """Each name of a key is as likely as another, however often it occurs."""
    by_name = {}
    for holder, key in places(document):
        by_name.setdefault(key, []).append((holder, key))
    (holder, key), (other, other_key) = (rng.choice(rng.choice([*by_name.values()])) for _ in "ab")
    odd = [
        None,
        True,
        -1,
        0,
        1,
        7,
        10**30,
        0.5,
        -1e308,
        "nan",
        "inf",
        "",
        "date",
        "category",
        [],
        {},
    ]
    odd += [[0], {"Period": [10**18, "Y"]}, {"decimal": "sNaN"}, {"tuple": [[]]}]
    if rng.random() < 0.15:
        del holder[key]
    else:
        holder[key] = json.loads(json.dumps(rng.choice([*odd, *[other[other_key]] * 4])))


@pytest.mark.parametrize("kind", KINDS)
def test_seeded_damage_gives_the_error_or_an_object_that_works(opened, tmp_path, kind):
    rng, refused = random.Random(0), 0
    for _ in range(ROUNDS):
        document = stored(kind)
        damage(document, rng)
        try:
            model = opened(with_checksum(document))
        except ValueError as error:
            refused += 1
            assert "model.json" in str(error)  # noqa: PT017
            continue
        assert repr(model)
        try:
            with warnings.catch_warnings(action="ignore"):
                model.save(tmp_path / "again.json")
                answers(model)
        except (KeyError, ValueError) as error:
            # It may now be a model of other columns, and then says so.
            assert any(words in str(error) for words in ("no column", "olumn '", "score '")), error  # noqa: PT017
    assert ROUNDS / 3 < refused < ROUNDS


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_byte_is_refused_unless_it_means_nothing(opened, kind):
    rng, whole = random.Random(0), (STORED / f"{kind}.json").read_bytes()
    for _ in range(100):
        at = rng.randrange(len(whole))
        data = whole[:at] + rng.choice([b"", b"1", b"e", b"-", b'"', b"\xff"]) + whole[at + 1 :]
        try:
            opened(data)
        except ValueError:
            continue
        assert json.loads(data) == stored(kind)


# By themselves, these rows could be read either way.
INVOICES = pd.DataFrame(
    {
        "paid": ["1.450", "2.450", "1.450", "145.000"],
        "day": ["05/03/2024", "05/03/2024", "12/05/2024", "05/03/2024"],
    }
)


@pytest.mark.filterwarnings("ignore:Cast ")
def test_stored_files_of_format_3_read_new_text_as_they_read_their_own():
    folder = STORED.with_name("format_3")
    assert load(folder / "rules.json").match(INVOICES).tolist() == [False, True, True, True]
    found = load(folder / "baseline.json").find(INVOICES)
    assert found.reason[3].startswith("paid is 145,000")
    assert 0 not in found.index


@pytest.mark.filterwarnings("ignore:Cast ")
def test_new_rows_may_have_been_converted():
    rules, days = load(STORED.with_name("format_3") / "rules.json"), ["2024-03-05", "2024-05-12"]
    for day in (days, pd.to_datetime(days)):
        assert rules.match(pd.DataFrame({"paid": 1450.0, "day": day})).tolist() == [False, True]


@pytest.mark.filterwarnings("ignore:Cast ")
def test_a_loaded_model_of_formatted_text_saves_the_same_file(tmp_path):
    frame, path = invoices(120, seed=0), tmp_path / "model.json"
    plain = frame.assign(paid=(frame.index % 50 / 4).astype(str), day="2024-01-01")
    for model in (
        as_clusters(plain).outliers.selectfeatures("bad", ignore="day"),
        plain.assign(day=frame.day).outliers.fit("bad", time="day"),
        frame.outliers.describe_subspace("bad"),
        as_clusters(frame).outliers.selectfeatures("bad"),
    ):
        model.save(path)
        load(path).save(again := tmp_path / "again.json")
        assert json.loads(path.read_bytes())["version"] == 4
        assert again.read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("column", "key", "value"),
    [(0, "decimal", ";"), (0, "decimals", 10**9), (1, "day", "%Q"), (1, "clock", "%9999Y")],
)
def test_a_damaged_text_format_is_located(opened, column, key, value):
    document = json.loads((STORED.with_name("format_3") / "rules.json").read_bytes())
    document["columns"][column]["text_format"][key] = value
    with pytest.raises(ValueError, match=f"text_format.{key} should be"):
        opened(with_checksum(document))


def test_a_stored_baseline_of_format_3_knows_its_codes_by_their_digests():
    baseline = load(STORED.with_name("format_3") / "digests.json")
    new = pd.DataFrame({"key": ["K-00007", "K-7", "K-00500"], "number": [900, 901, 8], "x": 0.0})
    assert baseline.find(new).column.to_dict() == {0: "key", 1: "key", 2: "number"}
    assert baseline.report(new.assign(y=1), on_mismatch="report").issues.key[0] == "y: new column"


def test_a_stored_baseline_of_format_2_knows_its_codes():
    baseline = load(STORED.with_name("format_2") / "baseline.json")
    new = tables.customers(300)[:1]
    assert baseline.find(new.assign(account="ES 17")).column.tolist() == ["account"]


FORMAT_4 = STORED.with_name("format_4")
ANSWERS_4 = json.loads((FORMAT_4 / "answers.json").read_bytes())


@pytest.mark.parametrize("name", ANSWERS_4)
def test_a_stored_model_of_format_4_answers_as_it_did_when_fitted(name):
    model = load(FORMAT_4 / f"{name}.json", secret=SECRET)
    found = answers(model, with_people(new_rows(), 1_000), version=4)
    for own, expected in zip(found, ANSWERS_4[name], strict=True):
        assert_same(own, expected, 1e-12)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("baseline", {}),
        ("baseline_with_formats", {4: "ticket", 6: "email"}),
        ("baseline_with_secret", {4: "ticket", 5: "ticket"}),
    ],
)
def test_a_stored_baseline_of_format_4_knows_what_it_kept_of_identifiers(name, rows):
    new = with_people(new_rows(), 1_000)
    new.loc[4, "ticket"], new.loc[5, "ticket"], new.loc[6, "email"] = "T7", "T-00009", "x@y.example"
    baseline = load(FORMAT_4 / f"{name}.json", secret=SECRET)
    found = baseline.find(new).column
    assert found[[1, 2]].tolist() == ["total", "weight"]
    assert found[found.isin(["ticket", "email"])].to_dict() == rows


@pytest.mark.parametrize("name", ["clusters_with_secret", "baseline_with_secret"])
def test_damage_to_a_file_with_a_secret_is_not_taken_for_a_wrong_secret(tmp_path, name):
    document, path = json.loads((FORMAT_4 / f"{name}.json").read_bytes()), tmp_path / "model.json"
    document["secret"]["salt"] = "0" * 32
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="changed after it was saved"):
        load(path, secret=SECRET)
