"""A model of each kind, new rows for it, and its answers as plain values."""

import json
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import tables

import pandas_outlier
from pandas_outlier._persist.file import checksum

KINDS = ["rules", "clusters", "subspaces", "baseline"]
SECRET = "a secret for tests"


def orders(rows, seed):
    """With zoned dates, float32, levels that are not text, gaps, and flags of two causes."""
    frame = tables.orders(rows, seed).astype({"weight": "float32"})
    frame["shipped"] = frame.shipped.dt.tz_localize("Europe/Oslo")
    frame["ordered"] = frame.ordered.dt.tz_localize("Europe/Oslo")
    frame["rate"] = pd.Categorical([Decimal("0.1"), Decimal("0.25")] * (rows // 2))
    frame.loc[frame.index % 20 == 7, "weight"] = np.nan
    is_late = frame.index % 25 == 0
    frame.loc[is_late, "shipped"] += pd.Timedelta(days=30)
    return frame.assign(bad=is_late | ((frame.city == "Graz") & (frame.quantity > 22)))


def fitted(kind):
    frame = orders(150, seed=0)
    if kind == "rules":
        return orders(600, seed=0).outliers.describe_rules("bad")
    if kind == "baseline":
        return frame.outliers.fit("bad", context="country")
    if kind == "clusters":
        return frame.eval("bad = 1.0 * bad").outliers.selectfeatures("bad", "product", n_out=3)
    keywords = {"n_subspaces": 2, "context": "country", "k_max": 6}
    return frame.outliers.describe_subspace("bad", **keywords)


def new_rows():
    frame = orders(60, seed=1).drop(columns="bad")
    frame.loc[1, "total"] *= 100
    frame.loc[2, "weight"] = 900
    return frame


def with_people(frame, first_ticket=0):
    """With an e-mail address that comes often, and a ticket number that comes once."""
    return frame.assign(
        email=[f"buyer{row % 3}@mail.example" for row in range(len(frame))],
        ticket=[f"T-{first_ticket + row:05}" for row in range(len(frame))],
    )


def answers(model, new=None, version=1):
    new = new_rows() if new is None else new
    with warnings.catch_warnings(action="ignore", category=pandas_outlier.OutlierWarning):
        if isinstance(model, pandas_outlier.Baseline):
            found = [model.find(new, top=6, n_reasons=2), model.explain(new[:6])]
        elif isinstance(model, pandas_outlier.ClusterModel):
            found = [model.features, model.score(new), new.outliers.interpret(model)]
            found += [new.outliers.interpret(model, robust=True)]
        else:
            found = [pd.Series(model.features), pd.Series(np.flatnonzero(model.match(new)))]
            if version >= 4 and hasattr(model, "score"):  # Rules have none.
                found.append(model.score(new))
    return [
        np.asarray(each.astype(object).where(each.notna(), None)).ravel().tolist() for each in found
    ]


def invoices(rows, seed):
    """German amounts and day-first dates, as text. Large and late ones are flagged."""
    rng = np.random.default_rng(seed)
    paid = rng.normal(1_500, 300, rows).round(2)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 150, rows), "D")
    return pd.DataFrame(
        {
            "paid": [f"{value:,.2f} €".translate(str.maketrans(",.", ".,")) for value in paid],
            "day": day.strftime("%d/%m/%Y"),
            "bad": (paid > 1_900) | (day >= "2024-05-10"),
        }
    )


def with_checksum(document):
    """As text with a checksum that fits, so that only the other checks can refuse it."""
    return json.dumps(document | {"checksum": checksum(document)})
