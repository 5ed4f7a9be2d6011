"""Open a saved file as the model of its kind."""

from collections.abc import Callable
from typing import Any

from pandas_outlier._clusters.results.model import ClusterModel
from pandas_outlier._clusters.saved import read_clusters
from pandas_outlier._common.options import Effort
from pandas_outlier._monitor.baseline import Baseline
from pandas_outlier._monitor.saved import read_history
from pandas_outlier._persist.file import FilePath, read_file
from pandas_outlier._persist.node import Node
from pandas_outlier._rules.results.rule_set import RuleSet
from pandas_outlier._rules.saved import read_rules
from pandas_outlier._subspace.results.model import SubspaceModel
from pandas_outlier._subspace.saved import read_subspaces
from pandas_outlier._table.redacted import Secret


def load(path: FilePath, *, secret: Secret = None) -> Any:
    """Open a file that `save` wrote. Loading never runs code from the file.

    Parameters
    ----------
    path : str or path
        The file to open.
    secret : str or bytes, optional
        The secret that was given to `save`. A file that was saved without one ignores it.

    Returns
    -------
    RuleSet, ClusterModel, SubspaceModel or Baseline
        The part of what was saved that applies to new rows.

    Raises
    ------
    OSError
        If the file cannot be read.
    ValueError
        If it is damaged, too large, from a newer release, or not from `save`; or if it was saved
        with a secret, and `secret` is missing or different.
    """
    return read_file(path, secret, _READERS)


_READERS: dict[str, Callable[[Node], RuleSet | ClusterModel | SubspaceModel | Baseline]] = {
    "rules": lambda root: RuleSet(*read_rules(root)),
    "clusters": lambda root: ClusterModel(read_clusters(root)),
    "subspaces": lambda root: SubspaceModel(*read_subspaces(root), Effort()),
    "baseline": lambda root: Baseline(read_history(root)),
}
