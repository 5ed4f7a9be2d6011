"""The one scale of evidence: minus the natural log of the chance that an ordinary row has as much.

A check's surprise becomes evidence once an allowance is taken off for all the other checks that the
row was put through. Users see it to base 10.
"""

import math
from collections.abc import Sequence

import numpy as np

from pandas_outlier._reasons.check import Check, Family

# What counts as clear where a row was flagged beforehand, and where every row is tried.
CLEAR_IF_FLAGGED, CLEAR_AMONG_ALL = -math.log(0.02), -math.log(0.001)
# Past the clear bar, evidence from a light tail counts in full up to about this much more.
_LIGHT = 4.0

# Each family's share of the false alarms. Within a family the checks share alike. The families
# mostly err on the same rows, so the shares may add up to more than 1.
SHARES: dict[Family, float] = {
    "extreme": 0.35,
    "rarity": 0.5,
    "model": 0.25,
    "group": 0.1,
    "pairing": 0.05,
    "time": 0.5,
    "many": 0.7,
    "hidden": 0.5,
}


def allowances(checks: Sequence[Check]) -> np.ndarray:
    tries: dict[str, float] = {}
    for check in checks:
        tries[check.family] = tries.get(check.family, 0) + check.reach
    return np.array([math.log(max(1, tries[c.family]) / SHARES[c.family]) for c in checks])


def to_base_10(evidence: np.ndarray) -> np.ndarray:
    """Among many tries some surprise is certain, so that the chance levels off at 1."""
    chance = -np.expm1(-np.exp(-evidence.clip(-30, 30)))
    return np.where(evidence < 30, -np.log10(chance), evidence / math.log(10)) + 0.0


def tempered(evidence: np.ndarray) -> np.ndarray:
    """For evidence from a light tail, which grows too fast once it is past all the rows at hand."""
    beyond = (evidence - CLEAR_AMONG_ALL).clip(0)
    return evidence - beyond + _LIGHT * np.log1p(beyond / _LIGHT)
