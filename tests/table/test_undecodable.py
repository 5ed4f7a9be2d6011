"""Text read with encoding_errors="surrogateescape" holds bytes that no file or font takes."""

import numpy as np
import pandas as pd
import pytest

BROKEN = b"Bristo\xe9".decode(errors="surrogateescape")


@pytest.fixture
def towns():
    rng = np.random.default_rng(0)
    names = pd.Series(rng.choice(["Bristol", "Leeds", "Glasgow"], 600), dtype=object)
    frame = pd.DataFrame({"town": names, "kg": rng.normal(size=600).round(2)})
    frame.at[0, "town"] = BROKEN
    return frame


def test_such_a_level_gets_a_reason_that_can_be_accepted(towns):
    found = towns.outliers.find()
    assert found.level[0] == r"Bristo\udce9"
    assert 0 not in towns.outliers.find(accept=found).index
    why = towns.outliers.explain_model(lambda rows: rows.town == BROKEN, top=1)
    assert r"town = Bristo\udce9" in why.reason[0]


def test_such_a_label_is_shown_by_its_escape(towns):
    towns.loc[1, "kg"] = 500
    report = towns.set_axis(pd.Index(["town", BROKEN], dtype=object), axis=1).outliers.report()
    assert r"Bristo\udce9" in report.summary()
    assert r"Bristo\udce9" in report.to_html()
