"""Tells you why rows are outliers. Importing the package registers `df.outliers`."""

from pandas_outlier._accessor import OutlierAccessor
from pandas_outlier._audit.results.report import Report
from pandas_outlier._clusters.results.model import ClusterModel
from pandas_outlier._clusters.results.selection import FeatureSelection
from pandas_outlier._common.warnings import OutlierWarning
from pandas_outlier._load import load
from pandas_outlier._monitor.baseline import Baseline
from pandas_outlier._rules.results.description import RuleDescription
from pandas_outlier._rules.results.rule_set import Rule, RuleSet
from pandas_outlier._subspace.results.description import Subspace, SubspaceDescription
from pandas_outlier._subspace.results.model import SubspaceModel

__version__ = "0.3.0"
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
