"""The problem as documented, solved by trying everything. It shares no code with the package."""

from collections import Counter
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd

DEFAULTS = {
    "max_features": 3,
    "n_subspaces": 1,
    "max_contested": 0,
    "min_gap": 0,
    "k_min": 1,
    "k_max": 20,
    "k_normal": None,
    "k_outlier": None,
    "radius": None,
    "metric": "l1",
    "scale": "standard",
    "neighbors": "all",
    "require": (),
    "never_together": (),
    "context": (),
    "protected": (),
    "price": 0,
}


def column_distances(column, normal, scale):
    if not pd.api.types.is_numeric_dtype(column):
        levels = column.astype(object).fillna("missing").to_numpy()
        return (levels[:, None] != levels).astype(float)
    x = column.to_numpy(dtype=float)
    if scale == "log" and np.nanmin(x) > 0:
        x = np.log(x)
    missing = np.isnan(x)
    usual = x[normal & ~missing]
    unit = usual.std() if np.ptp(usual) > 0 else np.nanstd(x) or 1
    if scale == "robust":
        unit = 1.482602218505602 * np.median(np.abs(usual - np.median(usual))) or unit
    x = np.where(missing, np.median(usual), x) / (1 if scale is None else unit)
    return np.abs(x[:, None] - x) + (missing[:, None] != missing)


def repeated_readings(column):
    """The values of the normal rows that count as copies of one reading, by docs/method.md."""
    if not pd.api.types.is_numeric_dtype(column) or column.nunique() < 20:
        return set()
    rows = Counter(column.dropna())
    gaps = {low: high - low for low, high in pairwise(sorted(rows))}
    step = sorted(gaps.values())[(len(gaps) - 1) // 10]
    ordinary = [x for x in column.dropna() if rows[x] <= column.count() / 10]
    tied = [x for x in ordinary if rows[x] > 1]
    followed = [x for x in ordinary if gaps.get(x, np.inf) < 1.5 * step]
    return set(tied) if len(tied) - len(followed) > len(ordinary) / 4 else set()


def distances(frame, outlier, features, options):
    """Row by row; infinite where the second row does not count as the first one's neighbor."""
    parts = np.array([column_distances(frame[f], ~outlier, options["scale"]) for f in features])
    if options["metric"] == "hamming":
        total = (parts > 1e-9).sum(axis=0).astype(float)
    else:
        total = parts.sum(axis=0) if options["metric"] == "l1" else np.sqrt((parts**2).sum(axis=0))
    for name in options["context"]:
        values = frame[name].to_numpy()
        total[values[:, None] != values] = np.inf
    if options["neighbors"] == "normal":
        total[:, outlier] = np.inf
    is_default_objective = options.get("price") or options.get("feature_price")
    for name in features if is_default_objective and options["metric"] != "hamming" else ():
        for reading in repeated_readings(frame[name][~outlier]):
            copies = (frame[name] == reading).to_numpy() & ~outlier
            total[np.ix_(copies, copies)] = np.inf
    np.fill_diagonal(total, 0)
    return total


def count(matrix, radius):
    return (matrix <= radius + 1e-11).sum(axis=1)


def allowed_subspaces(frame, outlier_col, options):
    columns = [c for c in frame if c != outlier_col and c not in options["context"]]
    columns = [c for c in columns if frame[c].nunique(dropna=False) > 1]
    apart = [*options["never_together"], *(p for p in combinations(columns, 2) if twins(frame, *p))]
    for size in range(1, options["max_features"] + 1):
        for features in combinations(columns, size):
            held = set(features)
            if held >= set(options["require"]) and not any(held >= set(pair) for pair in apart):
                yield features


def twins(frame, a, b):
    if not all(pd.api.types.is_numeric_dtype(frame[c]) for c in (a, b)):
        return False
    if (frame[a].isna() != frame[b].isna()).any() or min(frame[[a, b]].nunique()) < 2:
        return False
    # Every three rows lie on a line, to the precision of their own values.
    points = frame[[a, b]].dropna().drop_duplicates().to_numpy(dtype=float)
    for p, q, r in combinations(points[np.argsort(np.abs(points).sum(axis=1))], 3):
        one, other = (q - p)[0] * (r - p)[1], (q - p)[1] * (r - p)[0]
        if abs(one - other) > 1e-9 * (abs(one) + abs(other)):
            return False
    return True


def k_pairs(options):
    ks = range(options["k_min"], options["k_max"] + 1)
    for k_normal, k_outlier in product(ks, ks):
        fixed = options["k_normal"] in (None, k_normal) and options["k_outlier"] in (
            None,
            k_outlier,
        )
        if fixed and k_normal - k_outlier >= options["min_gap"]:
            yield k_normal, k_outlier


def solve(frame, outlier_col, objective, only=None, **given):
    """The best (explained, features, gap, contested, margin), or None without a description."""
    options = DEFAULTS | given
    outlier = frame[outlier_col].to_numpy(dtype=bool)
    tables = {}
    for features in [only] if only else allowed_subspaces(frame, outlier_col, options):
        matrix = distances(frame, outlier, features, options)
        radii = np.unique(matrix[np.isfinite(matrix)].round(12))
        if options["radius"] is not None:
            radii = np.atleast_1d(options["radius"])
        tables[features] = np.sort(matrix, axis=1), np.array([count(matrix, r) for r in radii])

    found = []
    for k_normal, k_outlier in k_pairs(options):
        choices = set()
        for features, (_, counts) in tables.items():
            for line in counts:
                contested = frozenset(np.flatnonzero(~outlier & (line < k_normal)))
                explained = frozenset(np.flatnonzero(outlier & (line < k_outlier)))
                if explained and len(contested) <= options["max_contested"]:
                    choices.add((features, contested, explained))
        for how_many in range(1, options["n_subspaces"] + 1):
            for chosen in combinations(choices, how_many):
                contested = frozenset().union(*(c[1] for c in chosen))
                explained = frozenset().union(*(c[2] for c in chosen))
                if len(contested) > options["max_contested"] or contested & set(
                    options["protected"]
                ):
                    continue
                if objective != "coverage" and len(explained) < outlier.sum():
                    continue
                size = sum(len(c[0]) for c in chosen)
                head = len(explained), size, k_normal - k_outlier, len(contested)
                found.append((head, chosen, contested, explained, k_normal, k_outlier))
    if not found:
        return None

    def rank(head):
        explained, size, gap, contested = head
        cost = options["price"] * size
        if objective == "gap":
            return gap - cost, -size, -contested
        return explained - cost, -size, gap, -contested

    def margin(chosen, contested, explained, k_normal, k_outlier):
        dense = [i for i in np.flatnonzero(~outlier) if i not in contested]
        return min(
            max(
                1 - tables[f][0][dense, k_normal - 1].max() / tables[f][0][o, k_outlier - 1]
                for f, _, its_own in chosen
                if o in its_own
            )
            for o in explained
        )

    best = max((item[0] for item in found), key=rank)
    return (*best, max(margin(*item[1:]) for item in found if item[0] == best))


def recount(frame, outlier_col, result):
    """Assert that everything a description reports is true of the frame."""
    options = DEFAULTS | result.settings
    outlier = frame[outlier_col].to_numpy(dtype=bool)
    assert options["k_min"] <= result.k_outlier <= result.k_normal <= options["k_max"]
    assert result.gap == result.k_normal - result.k_outlier >= options["min_gap"]
    assert 1 <= len(result.subspaces) <= options["n_subspaces"]
    contested, explained = np.zeros((2, len(frame)), dtype=bool)
    rows = result.to_frame()
    for number, subspace in enumerate(result.subspaces, 1):
        held = set(subspace.features)
        assert len(held) <= options["max_features"]
        assert held >= set(options["require"])
        assert not any(held >= set(pair) for pair in options["never_together"])
        assert options["radius"] is None or subspace.radius in np.atleast_1d(options["radius"])
        counts = count(distances(frame, outlier, subspace.features, options), subspace.radius)
        assert rows[f"neighbors_{number}"].tolist() == counts.tolist()
        own = outlier & (counts < result.k_outlier)
        assert subspace.outliers.tolist() == frame.index[own].tolist()
        explained |= own
        contested |= ~outlier & (counts < result.k_normal)
    assert contested.sum() <= options["max_contested"]
    assert sorted(result.contested) == sorted(frame.index[contested])
    assert result.explained.tolist() == frame.index[explained].tolist()
    assert result.unexplained.tolist() == frame.index[outlier & ~explained].tolist()
    assert result.objective == "coverage" or not len(result.unexplained)
    roles = np.select(
        [contested, explained, outlier], ["contested", "explained", "unexplained"], "normal"
    )
    assert rows["role"].tolist() == roles.tolist()


def f1(frame, outlier_col, quality):
    """Of what `solve` returns."""
    if quality is None:
        return 0
    explained, _, _, contested, _ = quality
    return 2 * explained / (frame[outlier_col].sum() + explained + contested)
