"""Register `df.outliers`. Each feature brings its methods in its own `methods.py`."""

import pandas as pd

from pandas_outlier._audit.methods import AuditMethods
from pandas_outlier._clusters.methods import ClusterMethods
from pandas_outlier._explain.methods import ExplainMethods
from pandas_outlier._models.methods import ModelMethods
from pandas_outlier._monitor.methods import MonitorMethods
from pandas_outlier._rules.methods import RuleMethods
from pandas_outlier._similar.methods import SimilarMethods
from pandas_outlier._subspace.methods import SubspaceMethods


@pd.api.extensions.register_dataframe_accessor("outliers")
class OutlierAccessor(
    ClusterMethods,
    SubspaceMethods,
    ExplainMethods,
    ModelMethods,
    AuditMethods,
    MonitorMethods,
    RuleMethods,
    SimilarMethods,
):
    """Says why rows are outliers. It never changes the frame.

    A type checker cannot see `df.outliers`. `OutlierAccessor(df)` is the same object, typed.

    Parameters
    ----------
    frame : DataFrame
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
