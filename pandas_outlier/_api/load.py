"""`load`."""

from collections.abc import Callable
from typing import Any

from pandas_outlier._options.shared import Effort
from pandas_outlier._results.clusters.model import ClusterModel
from pandas_outlier._results.reasons.baseline import Baseline
from pandas_outlier._results.rules.rule_set import RuleSet
from pandas_outlier._results.subspaces.model import SubspaceModel
from pandas_outlier._saved.clusters import read_clusters
from pandas_outlier._saved.file import FilePath, read_file
from pandas_outlier._saved.history import read_history
from pandas_outlier._saved.node import Node
from pandas_outlier._saved.rules import read_rules
from pandas_outlier._saved.subspaces import read_subspaces
from pandas_outlier._table.hidden import Secret


def load(path: FilePath, *, secret: Secret = None) -> Any:
    """Open a file that `save` wrote. Loading never runs code from the file.

    Parameters
    ----------
    path : str or path
    secret : str or bytes, optional
        The one that was given to `save`. A file that was saved without one ignores it.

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
        with a secret, and `secret` is missing or another.
    """
    return read_file(path, secret, _READERS)


def _read_baseline(root: Node) -> Baseline:
    history = read_history(root)
    return Baseline(history, history.engine())


_READERS: dict[str, Callable[[Node], RuleSet | ClusterModel | SubspaceModel | Baseline]] = {
    "rules": lambda root: RuleSet(*read_rules(root)),
    "clusters": lambda root: ClusterModel(read_clusters(root)),
    "subspaces": lambda root: SubspaceModel(*read_subspaces(root), Effort()),
    "baseline": _read_baseline,
}
