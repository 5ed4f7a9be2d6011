"""Tells you why rows are outliers. Importing the package registers `df.outliers`."""

from pandas_outlier._accessor import OutlierAccessor
from pandas_outlier._api.load import load
from pandas_outlier._results.clusters.model import ClusterModel
from pandas_outlier._results.clusters.selection import FeatureSelection
from pandas_outlier._results.reasons.baseline import Baseline
from pandas_outlier._results.report.report import Report
from pandas_outlier._results.rules.description import RuleDescription
from pandas_outlier._results.rules.rule_set import Rule, RuleSet
from pandas_outlier._results.subspaces.description import Subspace, SubspaceDescription
from pandas_outlier._results.subspaces.model import SubspaceModel
from pandas_outlier._warnings import OutlierWarning

__version__ = "0.2.0"
__all__ = [
    "Baseline",
    "ClusterModel",
    "FeatureSelection",
    "OutlierAccessor",
    "OutlierWarning",
    "Report",
    "Rule",
    "RuleDescription",
    "RuleSet",
    "Subspace",
    "SubspaceDescription",
    "SubspaceModel",
    "load",
]
