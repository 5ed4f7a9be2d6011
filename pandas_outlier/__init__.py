"""Tells you why rows are outliers. Importing the package registers `df.outliers`."""

from pandas_outlier._accessor import OutlierAccessor
from pandas_outlier._api.load import load
from pandas_outlier._results.baseline import Baseline
from pandas_outlier._results.cluster_model import ClusterModel
from pandas_outlier._results.description import Subspace, SubspaceDescription
from pandas_outlier._results.report import Report
from pandas_outlier._results.rule_description import RuleDescription
from pandas_outlier._results.rule_set import Rule, RuleSet
from pandas_outlier._results.selection import FeatureSelection
from pandas_outlier._results.subspace_model import SubspaceModel
from pandas_outlier._warnings import OutlierWarning

__version__ = "0.1.0"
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
