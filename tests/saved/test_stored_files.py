"""Files that users stored open in every later release. Those in format_*/ must never change.

Damaged ones give a clear error, or at the least an object that works.
"""

import json
import random
import warnings
from pathlib import Path

import pytest
import tables
from answers import assert_same
from models import KINDS, answers, new_rows, sealed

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
        ('{"format": "pandas_outlier", "version": 3}', "version 3 .* upgrade pandas_outlier"),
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
            model = opened(sealed(document))
        except ValueError as error:
            refused += 1
            assert "model.json" in str(error)  # noqa: PT017
            continue
        assert repr(model)
        model.save(tmp_path / "again.json")
        try:
            with warnings.catch_warnings(action="ignore"):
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


def test_a_stored_baseline_of_format_2_knows_its_codes():
    baseline = load(STORED.with_name("format_2") / "baseline.json")
    new = tables.customers(300)[:1]
    assert baseline.find(new.assign(account="ES 17")).column.tolist() == ["account"]
