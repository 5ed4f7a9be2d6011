"""A saved file reveals no personal identifier, and with a secret the loaded model loses nothing."""

import base64
import json
import pickle
import warnings
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import tables
from saved_models import SECRET

from pandas_outlier import OutlierWarning, load

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")

HERE = Path(__file__).parent


def with_check_digit(number):
    doubled = (int(digit) * (2 - place % 2) for place, digit in enumerate(str(number)[::-1]))
    return 10 * int(number) + -sum(own // 10 + own % 10 for own in doubled) % 10


def words(rng, count):
    return ["".join(letters) for letters in rng.choice(list("bcdfghklmnprst"), (count, 8))]


def phones(rng, count):
    return rng.integers(7_100_000_000, 7_999_999_999, count)


def cards(rng, count):
    return [with_check_digit(number) for number in rng.integers(4 * 10**14, 5 * 10**14, count)]


# Each makes distinct identifiers. Their column is called "who", which gives nothing away.
IDENTIFIERS = {
    "e-mail": lambda rng, n: [f"{word}@mail.example" for word in words(rng, n)],
    "e-mail in a sentence": lambda rng, n: [f"Ask <{w}@mail.example> first" for w in words(rng, n)],
    "phone as an integer": phones,
    "phone as a float": lambda rng, n: phones(rng, n).astype(float),
    "phone as a nullable integer": lambda rng, n: pd.array(phones(rng, n)),
    "phone with a plus": lambda rng, n: [f"+44{number}" for number in phones(rng, n)],
    "phone with a zero": lambda rng, n: [f"0{number}" for number in phones(rng, n)],
    "phone in groups": lambda rng, n: [
        f"({p[:3]}) {p[3:6]}-{p[6:]}" for p in map(str, phones(rng, n))
    ],
    "card as an integer": cards,
    "card as a category": lambda rng, n: pd.Categorical(cards(rng, n)),
    "card as text": lambda rng, n: list(map(str, cards(rng, n))),
    "beyond a float's digits": lambda rng, n: rng.integers(6 * 10**17, 7 * 10**17, n),
    "IBAN": lambda rng, n: [f"NL91ABNA{number}" for number in phones(rng, n)],
}


def payments(people, rows=600, seed=0):
    """Two clusters that `km` sets apart. Each of the people pays about as often."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"km": rng.uniform(1, 30, rows).round(1)})
    frame["fare"] = (3 + 2 * frame.km + rng.normal(0, 1, rows)).round(2)
    frame["who"] = pd.Series(people).iloc[rng.permutation(rows) % len(people)].array
    return frame.assign(cluster=np.where(frame.km > 15, "far", "near"))


def with_branch(frame):
    """Each person has a branch of their own, so either column follows from the other."""
    codes, people = pd.factorize(frame.who, sort=True)
    return frame.assign(branch=np.array(words(np.random.default_rng(0), len(people)))[codes])


def planted(name, count=40):
    return IDENTIFIERS[name](np.random.default_rng(1), count)


def leaked(path, identifiers):
    """Those that the file holds as text, as a number, or in an array with or without an offset."""
    texts, numbers = [], set()

    def gather(value, offset=0):
        if isinstance(value, dict):
            for own in value.values():
                gather(own, value.get("offset", offset))
        elif isinstance(value, list):
            for own in value:
                gather(own, offset)
        elif isinstance(value, str):
            texts.append(value)
            with suppress(ValueError):
                floats = np.frombuffer(base64.b64decode(value, validate=True), "<f8")
                numbers.update(offset + int(own) for own in floats[np.isfinite(floats)])
        elif isinstance(value, int | float):
            numbers.update([int(value), offset + int(value)])

    gather(json.loads(path.read_bytes()))
    whole = "\n".join(texts)

    def is_held(value):
        text = str(int(value)) if isinstance(value, float) else str(value)
        digits = "".join(filter(str.isdigit, text))
        return text in whole or (
            len(digits.lstrip("0")) > 4 and (digits in whole or int(digits) in numbers)
        )

    return [value for value in identifiers if is_held(value)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture(autouse=True)
def quick_and_seeded_keys(monkeypatch):
    """With random salts, a digest would now and then spell a short number by chance."""
    seeded = SimpleNamespace(urandom=np.random.default_rng(0).bytes)
    monkeypatch.setattr("pandas_outlier._persist.redaction.os", seeded)
    monkeypatch.setattr("pandas_outlier._table.redacted._ROUNDS", 1)


def reloaded(model, path, secret=None):
    model.save(path, secret=secret)
    return load(path, secret=secret)


def test_the_search_finds_what_older_files_hold():
    assert leaked(HERE / "format_2/baseline.json", tables.customers(300).account[:5])
    baseline = json.loads((HERE / "format_1/baseline.json").read_bytes())
    quantity = next(own for own in baseline["columns"] if own["label"] == "ordered")
    first = quantity["offset"] + int(np.frombuffer(base64.b64decode(quantity["values"]))[0])
    assert leaked(HERE / "format_1/baseline.json", [first]) == [first]


@pytest.mark.parametrize("count", [3, 40, 600])
@pytest.mark.parametrize("name", IDENTIFIERS)
def test_no_kind_of_file_holds_a_planted_identifier(path, name, count):
    people = planted(name, count)
    frame = payments(people)
    models = [
        frame.outliers.selectfeatures(None, "cluster", n_out=1),
        frame.drop(columns="cluster").outliers.describe_rules((frame.km > 28).to_numpy()),
    ]
    if count > 3:
        models.append(frame[:200].outliers.fit())
    for model in models:
        for secret in (None, SECRET):
            model.save(path, secret=secret)
            assert leaked(path, people) == []


@pytest.mark.parametrize("name", ["e-mail", "phone with a plus", "card as an integer"])
def test_with_a_secret_a_cluster_model_answers_as_the_original(path, name):
    people = planted(name, 45)
    frame, new = payments(people[:40]), payments(people, 90, seed=1)
    selection = frame.outliers.selectfeatures(None, "cluster", n_out=3)
    with pytest.raises(ValueError, match="'who' holds identifiers.*selected feature.*secret="):
        selection.save(path)
    assert not path.exists()
    loaded = reloaded(selection, path, SECRET)
    assert leaked(path, people) == []
    pd.testing.assert_series_equal(loaded.score(new), selection.score(new))
    pd.testing.assert_frame_equal(new.outliers.interpret(loaded), new.outliers.interpret(selection))


def test_without_a_secret_a_cluster_model_does_without_the_column(path):
    frame = payments(planted("e-mail"))
    # As a near-copy of km, fare would leave its place among the features to the addresses.
    frame["fare"] = np.random.default_rng(0).normal(30 + 10 * (frame.cluster == "far"), 5)
    with pytest.warns(OutlierWarning, match="will do without 'who'"):
        loaded = reloaded(frame.outliers.selectfeatures(None, "cluster", n_out=2), path)
    others = frame.drop(columns="who")
    pd.testing.assert_series_equal(loaded.score(others), others.outliers.score())


def test_a_center_and_a_spread_reveal_no_run_of_numbers_and_no_stray_card(path):
    frame = payments(700_000 + np.arange(600)).assign(tip=np.arange(600) % 7.0)
    frame.loc[0, "tip"] = 4111111111111111
    keywords = {"features": ["km", "who", "tip"], "n_out": 1}
    with pytest.warns(OutlierWarning, match="will do without 'tip', 'who'"):
        frame.outliers.selectfeatures(None, "cluster", **keywords).save(path)
    assert [column["label"] for column in json.loads(path.read_bytes())["columns"]] == ["km"]


def test_clusters_that_are_named_after_people(path):
    people = planted("e-mail", 4)
    frame = payments(people).drop(columns="cluster")
    selection = frame.outliers.selectfeatures(None, "who", n_out=1, noise=people[0])
    with pytest.raises(ValueError, match="'who' holds identifiers.*cluster label"):
        selection.save(path)
    loaded = reloaded(selection, path, SECRET)
    assert leaked(path, people) == []
    assert loaded.features.index.is_unique
    with warnings.catch_warnings(action="error"):
        pd.testing.assert_series_equal(loaded.score(frame), selection.score(frame))


@pytest.mark.parametrize("role", ["context", "require"])
@pytest.mark.parametrize("name", ["e-mail", "card as an integer"])
def test_a_subspace_model_needs_a_secret_for_its_identifiers(path, name, role):
    people = planted(name, 5)
    frame, new = payments(people[:4], 120), payments(people, 60, seed=1)
    frame.loc[:3, "fare"], new.loc[:5, "fare"] = [200, 300, 400, 500], 250
    flags = (frame.fare > 100).to_numpy()
    found = frame.outliers.describe_subspace(flags, ignore="cluster", k_max=5, **{role: "who"})
    with pytest.raises(ValueError, match="'who' holds identifiers.*secret="):
        found.save(path)
    matches = reloaded(found, path, SECRET).match(new)
    assert leaked(path, people) == []
    pd.testing.assert_series_equal(matches, found.match(new))
    assert 0 < matches.sum() < len(new)


@pytest.mark.parametrize("context", [None, "who"])
@pytest.mark.parametrize("name", ["e-mail", "phone as a float", "card as text"])
def test_with_a_secret_a_baseline_answers_as_the_original(path, name, context):
    people = planted(name, 21)
    history, new = payments(people[:20]), payments(people[:20], 60, seed=1)
    new.loc[0, "fare"], new.loc[1, "who"] = 900, people[20]
    baseline = history.outliers.fit(context=context)
    if context:
        with pytest.raises(ValueError, match="'who' holds identifiers.*context.*secret="):
            baseline.save(path)
    loaded = pickle.loads(pickle.dumps(reloaded(baseline, path, SECRET)))
    assert leaked(path, people) == []
    pd.testing.assert_frame_equal(loaded.find(new, top=5), baseline.find(new, top=5))
    pd.testing.assert_frame_equal(loaded.report(new).issues, baseline.report(new).issues)
    assert 0 in loaded.find(new).index


def test_without_a_secret_a_baseline_checks_the_format_and_raises_no_alarm(path):
    people = planted("IBAN")
    history, new = (with_branch(payments(people, rows, rows)) for rows in (600, 80))
    with pytest.warns(OutlierWarning, match="will do without 'who'"):
        loaded = reloaded(history.outliers.fit(), path)
    assert "who" not in loaded.features
    assert loaded.report(new).verdict == "pass"
    new.loc[3, "who"] = "NL91"
    assert loaded.find(new).column.to_dict() == {3: "who"}


def test_no_fix_writes_a_format_in_place_of_an_identifier(path):
    people = planted("e-mail")
    history = with_branch(payments(people))
    new = history[history.who == people[0]][:1].assign(who="someone@else.example")
    baseline = history.outliers.fit(about="who")
    original, loaded = (own.report(new) for own in (baseline, reloaded(baseline, path, SECRET)))
    assert original.repair(fixes=original.fixes).who.tolist() == [people[0]]
    assert loaded.repair(fixes=loaded.fixes).who.tolist() == ["someone@else.example"]


@pytest.mark.parametrize("count", [40, 600])
def test_phone_numbers_are_recognized_after_a_csv_file_drops_their_plus(path, count):
    history = payments(planted("phone with a plus", count))
    new = payments(history.who[:1].tolist(), 1, seed=1)
    loaded = reloaded(history.outliers.fit(), path, SECRET)
    found = loaded.find(new.astype({"who": "int64"}))
    pd.testing.assert_frame_equal(found, loaded.find(new))
    assert found.empty


def test_stray_identifiers_in_harmless_columns_are_hidden(path):
    frame = payments(["web", "shop", "app"]).assign(tip=lambda own: (own.km / 7).round(2).map(str))
    unparsed = ["ana@mail.example", "call 020 7946 0958", "+34 612 345 678", 4111111111111111]
    frame.loc[[0, 1], "who"], frame.loc[2, "tip"], frame.loc[3, "fare"] = (
        unparsed[:2],
        *unparsed[2:],
    )
    frame.loc[0, "tip"] = unparsed[0]
    with pytest.warns(OutlierWarning, match="Some cells of 'fare', 'tip', 'who'"):
        loaded = reloaded(frame.outliers.fit(), path)
    assert leaked(path, unparsed) == []
    assert loaded.find(frame[4:5].assign(who="shopp")).column.tolist() == ["who"]
    selection = frame[["km", "who", "cluster"]].outliers.selectfeatures(None, "cluster", n_out=2)
    assert reloaded(selection, path).score(frame[2:]).equals(selection.score(frame[2:]))
    assert leaked(path, unparsed) == []


@pytest.mark.parametrize("label", ["account_no", "Customer ID", "homePhone", "account_to", "card"])
def test_a_label_shows_that_short_numbers_are_identifiers(path, label):
    people = np.random.default_rng(0).integers(100_000, 999_999, 30)
    payments(people, 200).rename(columns={"who": label}).outliers.fit().save(path)
    assert leaked(path, people) == []


def test_identifiers_that_were_asked_for_as_features_are_not_saved(path):
    names = words(np.random.default_rng(0), 200)
    frame = payments(names, 200).assign(badge=700_000 + np.arange(200))
    baseline = frame.outliers.fit(features=["km", "fare", "who", "badge"])
    for secret in (None, SECRET):
        with pytest.warns(OutlierWarning, match="will do without.*'badge'"):
            baseline.save(path, secret=secret)
        assert leaked(path, [*names, *frame.badge]) == []


def test_columns_that_are_named_after_people(path):
    frame = payments(["web", "shop"], 100).rename(columns={"fare": "ana@mail.example"})
    with pytest.raises(ValueError, match="label 'ana@mail.example' is a personal.*Rename"):
        frame.outliers.fit().save(path)
    frame.outliers.fit(ignore="ana@mail.example").save(path)
    assert "ana@" not in path.read_text()


def test_the_index_is_not_saved_and_an_identifier_cannot_be_the_time(path):
    people = planted("card as an integer", 200)
    frame = payments(people, 200).set_index("who")
    frame.outliers.fit().save(path)
    assert leaked(path, people) == []
    with pytest.raises(ValueError, match="The time 'who' holds personal identifiers"):
        frame.outliers.fit(time="who").save(path, secret=SECRET)


def test_measurements_and_times_are_no_identifiers(path):
    rng, rows = np.random.default_rng(0), 300
    seconds = 1_700_000_000 + rng.integers(0, 10**7, rows)
    moments = pd.to_datetime(seconds, unit="s")
    frame = pd.DataFrame(
        {
            "a": seconds,
            "b": seconds * 1_000 + rng.integers(0, 1_000, rows),
            "c": seconds * 10**9 + rng.integers(0, 10**9, rows),
            "d": moments.strftime("%Y%m%d%H%M%S").astype("int64"),
            "e": rng.normal(5e9, 4e8, rows).round(),
            "f": rng.lognormal(22, 2, rows).round(),
            "g": rng.uniform(4e9, 9e9, rows).round(-3),
            "h": rng.uniform(4e9, 9e9, rows).round(2),
            "i": pd.Categorical(rng.choice(moments[:5].astype(str), rows)),
            "j": rng.choice(["10000-19999", "20000-22500", "0.123456789012 or so"], rows),
            "k": rng.uniform(4e17, 9e17, rows),
            "revenue": rng.integers(4 * 10**9, 9 * 10**9, rows),
            "card_limit": rng.integers(10_000, 99_999, rows),
            "phone": rng.choice(["yes", "no"], rows),
            "mobile": rng.lognormal(8, 2, rows).round(),
        }
    )
    baseline = frame.outliers.fit()
    with warnings.catch_warnings(action="error"):
        assert reloaded(baseline, path).features == list(frame.columns)
    assert all(
        "level" not in line
        for line in baseline.summary().splitlines()
        if line.startswith(("- a", "- h"))
    )


def test_a_rule_holds_only_the_values_that_it_shows(path):
    people = planted("e-mail")
    frame = payments(people)
    frame["born"] = pd.Timestamp("1950") + pd.to_timedelta(frame.index * 7_777_777 % 10**9, "s")
    frame["number"] = np.random.default_rng(0).integers(6 * 10**17, 7 * 10**17, len(frame))
    flags = (frame.who == people[0]) | (frame.born > "1979") | (frame.number > 6.9e17)
    found = frame.outliers.describe_rules(flags.to_numpy())
    loaded = reloaded(found, path)
    assert set(found.features) == {"who", "born", "number"}
    births = frame.born.astype("M8[s]").astype("int64").abs()
    assert leaked(path, [*people, *frame.number, *births]) == [people[0]]
    assert str(births.median()) not in path.read_text()
    assert (loaded.to_query(), loaded.to_sql()) == (found.to_query(), found.to_sql())
    assert loaded.match(frame).equals(found.match(frame))


def test_nothing_in_a_file_depends_on_its_identifiers_without_a_secret(path):
    """So trying every value of their format cannot confirm a guess."""
    files = set()
    for start in (100_000, 500_000):
        frame = tables.noise(100).assign(badge=start + np.arange(100))
        frame.assign(key="K-" + frame.badge.astype(str)).outliers.fit("bad").save(path)
        files.add(path.read_bytes())
    assert len(files) == 1


def test_two_files_share_no_digest_and_no_salt(path):
    baseline, codes = tables.customers(100).outliers.fit(), []
    for _ in range(2):
        baseline.save(path, secret=SECRET)
        codes.append(json.loads(path.read_bytes())["codes"][0])
        assert SECRET not in path.read_text()
    first, second = (np.frombuffer(base64.b64decode(own["digests"]), "<u8") for own in codes)
    assert not np.isin(first, second).any()
    assert codes[0]["salt"] != codes[1]["salt"]


def test_only_a_secret_lets_a_loaded_baseline_see_that_a_key_came_before(path):
    history, new = tables.customers(), tables.customers(20, seed=1)
    new.loc[0, "account"], new.loc[2, "account"] = history.account[5], new.account[1]
    baseline = history.outliers.fit()
    with pytest.warns(OutlierWarning, match="only the format of the identifiers in 'account'"):
        assert sorted(reloaded(baseline, path).find(new).index) == [1, 2]
    assert sorted(reloaded(baseline, path, SECRET).find(new).index) == [0, 1, 2]


def test_a_batch_that_is_sent_again_is_noticed_without_a_secret(path):
    history = tables.customers(600).assign(at=pd.date_range("2025", periods=600, freq="h"))
    loaded = reloaded(history.outliers.fit(time="at"), path)
    assert loaded.report(history[-48:]).issues.text.str.contains("in the baseline already").any()


def test_a_missing_or_wrong_secret_is_refused(path):
    loaded = reloaded(payments(planted("e-mail"), 200).outliers.fit(), path, SECRET)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="was saved with a secret"):
        load(path)
    with pytest.raises(ValueError, match="secret is not the one"):
        load(path, secret="another")
    with pytest.raises(ValueError, match="made with another secret"):
        loaded.save(path, secret="another")
    with pytest.raises(ValueError, match="secret is empty"):
        loaded.save(path, secret="")
    with pytest.raises(TypeError, match="text or bytes"):
        loaded.save(path, secret=1234)
    loaded.save(path, secret=SECRET.encode())
    assert path.read_bytes() == before
    assert "who" not in reloaded(loaded, path).features
    assert "digests" not in path.read_text()


def test_saving_an_older_baseline_again_leaks_nothing(path):
    accounts = tables.customers(300).account
    load(HERE / "format_2/baseline.json").save(path)
    assert leaked(path, accounts) == []
    older = HERE / "format_3/digests.json"
    new = pd.DataFrame({"key": ["K-00007", "K-7", "K-00500"], "number": [900, 901, 8], "x": 0.0})
    for secret in (None, SECRET):
        loaded = reloaded(load(older), path, secret)
        for code in json.loads(older.read_bytes())["codes"]:
            assert code["salt"] not in path.read_text()
            assert code["digests"][:40] not in path.read_text()
    pd.testing.assert_frame_equal(loaded.find(new), load(older).find(new))


@pytest.mark.parametrize("secret", [None, SECRET])
@pytest.mark.parametrize("kind", ["baseline", "clusters"])
def test_saving_an_older_file_again_drops_the_identifiers_that_it_measured(path, kind, secret):
    """Release 0.2 wrote these, with card numbers as measurements and addresses in clear."""
    older, people = HERE / f"with_cards/{kind}.json", planted("card as an integer", 5)
    assert leaked(older, people)
    with pytest.warns(OutlierWarning, match="will do without.*'who'"):
        load(older).save(path, secret=secret)
    assert leaked(path, [*people, *planted("e-mail", 5)]) == []


@pytest.mark.parametrize("secret", [None, SECRET])
def test_an_older_subspace_that_measures_card_numbers_cannot_be_saved_again(path, secret):
    with pytest.raises(ValueError, match="'who' holds identifiers.*fitted as numbers"):
        load(HERE / "with_cards/subspaces.json").save(path, secret=secret)
