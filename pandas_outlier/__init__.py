"""Tells you why rows are outliers. Importing the package registers `df.outliers`."""

from importlib.metadata import version as _version

from pandas_outlier._accessor import OutlierAccessor
from pandas_outlier._results.description import Subspace, SubspaceDescription
from pandas_outlier._results.selection import FeatureSelection
from pandas_outlier._warnings import OutlierWarning

__version__ = _version("pandas_outlier")
__all__ = [
    "FeatureSelection",
    "OutlierAccessor",
    "OutlierWarning",
    "Subspace",
    "SubspaceDescription",
]
