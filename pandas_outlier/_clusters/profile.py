"""In which direction a cluster differs from the other rows, on each of its features."""

import math
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._geometry.scaling import fit_z_scores
from pandas_outlier._table.clusters import NOISE
from pandas_outlier._table.column import Column

Direction = Literal["high", "low", "typical", "middle", "spread out"]
Range = tuple[float, float]

# In the table's standard deviations: Cohen's "small" effect. Less is typical, however certain.
_NOTABLE = 0.2
# A difference must also pass so many standard errors.
_BEYOND_CHANCE = 2.0
# A range holds this share of the rows, and leaves as many out at either end.
CENTRAL_SHARE = 0.9


class Trait(NamedTuple):
    """With a `level`, `center` and `others` are its shares of the rows."""

    center: float
    others: float
    level: str | None
    direction: Direction
    ranges: tuple[Range, Range] | None = None  # Of both, for "middle" and "spread out".


def traits(
    column: Column, codes: np.ndarray, clusters: Sequence[int], unseparated: Collection[int]
) -> list[Trait]:
    """`codes` are the rows' clusters. The `unseparated` may differ in spread, not in mean."""
    column, groups = column.take(codes >= NOISE), codes[codes >= NOISE] - NOISE
    if column.is_category:
        totals = np.bincount(column.values)
        counts = (
            np.bincount(column.values[groups == c - NOISE], None, len(totals)) for c in clusters
        )
        return [_most_overrepresented(column, rows, totals - rows) for rows in counts]
    scaling, is_known = fit_z_scores(column), ~column.missing
    sizes, known = np.bincount(groups), np.bincount(groups, is_known)
    sums = np.bincount(groups, np.where(is_known, scaling(column.values), 0))
    found = []
    for own in (cluster - NOISE for cluster in clusters):
        rows = known[own], known.sum() - known[own]
        means = _ratio(sums[own], rows[0]), _ratio(sums.sum() - sums[own], rows[1])
        center, others = (mean * scaling.unit + scaling.center for mean in means)
        trait = Trait(center, others, None, _direction(means[0] - means[1], *rows))
        if own + NOISE in unseparated and all(rows):
            trait = _by_spread(trait, column.values[is_known], groups[is_known] == own)
        if trait.direction == "typical":
            # It may be the gaps that mark the cluster.
            everyone = sizes[own], sizes.sum() - sizes[own]
            gaps = _share_of("missing", (everyone[0] - rows[0], everyone[1] - rows[1]), everyone)
            trait = trait if gaps.direction == "typical" else gaps
        found.append(trait)
    return found


def _by_spread(trait: Trait, values: np.ndarray, is_own: np.ndarray) -> Trait:
    """The trait as it is, unless one of the two ranges lies within the other."""
    ends = (1 - CENTRAL_SHARE) / 2, (1 + CENTRAL_SHARE) / 2
    (low, high), (others_low, others_high) = (
        np.quantile(values[rows], ends, method="nearest").tolist() for rows in (is_own, ~is_own)
    )
    # In ranks, so that a few huge values do not decide it.
    away = pd.Series(np.abs(values / 2 - np.median(values[is_own] / 2))).rank().to_numpy()
    apart = _ratio(away[is_own].mean() - away[~is_own].mean(), away.std())
    farness = _direction(apart, is_own.sum(), (~is_own).sum())
    ranges = (low, high), (others_low, others_high)
    if farness == "low" and others_low < low <= high < others_high:
        return trait._replace(direction="middle", ranges=ranges)
    if farness == "high" and low < others_low <= others_high < high:
        return trait._replace(direction="spread out", ranges=ranges)
    return trait


def _most_overrepresented(column: Column, own: np.ndarray, others: np.ndarray) -> Trait:
    everyone = own.sum(), others.sum()
    level = int((own / everyone[0] - others / max(1, everyone[1])).round(12).argmax())
    name, tries = column.field.level_name(level), int(np.count_nonzero(own + others)) - 1
    return _share_of(name, (own[level], others[level]), everyone, tries)


def _share_of(
    level: str, rows: tuple[float, float], everyone: tuple[float, float], tries: int = 1
) -> Trait:
    center, others, share = *map(_ratio, rows, everyone), sum(rows) / sum(everyone)
    apart = _ratio(center - others, math.sqrt(share * (1 - share)))
    return Trait(center, others, level, _direction(apart, *everyone, tries))


def _direction(apart: float, rows: float, other_rows: float, tries: int = 1) -> Direction:
    """`apart` is in standard deviations, and the best of so many `tries`."""
    if math.isnan(apart):
        return "typical"
    errors = math.sqrt(_BEYOND_CHANCE**2 + 2 * math.log(max(1, tries)))
    if abs(apart) < max(_NOTABLE, errors * math.sqrt(1 / rows + 1 / other_rows)):
        return "typical"
    return "high" if apart > 0 else "low"


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
