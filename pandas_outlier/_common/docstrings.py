"""Keep the docstring passages that several methods share, so that `help()` shows them in each."""

import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_PASSAGES = {
    "shared": """
        features, ignore : column label or list of them, optional
            Use only the columns in `features`, or all but those in `ignore`.
        random_state : int or None, default 0
            The seed for sampling and local search. None draws a fresh one.
        n_jobs : int, optional
            The number of parallel workers, as in joblib. -1 uses all processors.
        progress : bool, optional
            Whether to show a progress bar. By default one appears after two seconds, in a terminal
            or notebook.
    """,
    "flagging": """
        outlier_col : column label, Series or array
            Which rows are outliers, as booleans, as 0/1, or as -1/1 with -1 for an outlier. Other
            labels need `outlier_value`, and a score needs `top` or `threshold`.
            A Series is aligned on the index, and an array has a value for each row.
        outlier_value : value or list, optional
            The labels that mark an outlier.
        top : int or float, optional
            Take this many of the highest-scoring rows as outliers, or this share if below 1.
        threshold : float, optional
            Take the rows whose score is at or beyond this value as outliers.
        ascending : bool, default False
            Whether low scores mark the outliers, as in scikit-learn's detectors.
    """,
    "comparing": """
        about : column label or list of them, optional
            Report only on these columns. The others are still used to find comparable rows.
        context : column label or list of them, optional
            Compare a row only with rows that share these values. They may be index levels.
        time : column label, optional
            A date or ordered column, or an index level. A value is also compared with its
            neighbors in time, and with the same hour, weekday or season.
    """,
    "review": """
        accept : DataFrame or list of them, optional
            Lines of `Report.issues` or of `find` that someone has found fine. A statistical issue
            is left out up to twice as far from the usual as it went. A violation of your own check
            is left out within its range of values, or else up to its number of rows. A line of
            `find` covers the same value of the same column in the same group of rows.
        tolerance : dict, optional
            Maps a column to the deviation that is acceptable in it. A value that close to the
            expected one is not reported. Give a Timedelta for dates and durations.
    """,
    "stated": """
        checks : list of str, or dict, optional
            What every row must satisfy, as texts for `DataFrame.eval`, or {name: text}. Integers
            do not overflow, and text is read as numbers or dates where it is compared with them.
            As in SQL, a row with a missing value fails only if the check is false whatever that
            value is. The texts run as code, as in `query`.
        unique : column label or list of them, optional
            Columns that must be unique together. A missing key repeats nothing.
    """,
    "noise": """
        noise : list of labels, optional
            Labels that are not clusters: by default the negative integers. Their rows, and rows
            alone in a cluster, are measured against the nearest larger cluster.
    """,
    "subspace": """
        max_features : int, default 3
            The largest number of columns in a subspace.
        min_gap : int, default 0
            The smallest acceptable `k_normal - k_outlier`.
        k_min, k_max : int, default 1 and 20
            The lower and upper bound on both `k_normal` and `k_outlier`.
        k_normal, k_outlier : int, optional
            Fix the number of neighbors that a normal row must reach, and the number that an outlier
            must stay below. By default the search chooses them.
        radius : number or sequence, optional
            A fixed radius, or a grid of them, in scaled units. By default the search chooses it.
        metric : {"l1", "l2", "hamming"}, default "l1"
            The distance between rows: Manhattan, Euclidean, or the number of columns that differ.
        scale : {"standard", "robust", "log", None}, default "standard"
            Divide each column by the normal rows' standard deviation or by their median absolute
            deviation, or take the logarithm of positive columns first. None leaves them unscaled.
        neighbors : {"all", "normal"}, optional
            Which rows count as neighbors. The default is "all" for the objectives "gap" and "size",
            and otherwise "normal".
        require : column label or list of them, optional
            Columns that every subspace must include.
        never_together : list of pairs of column labels, optional
            Pairs of columns that may not be in the same subspace.
        context : column label or list of them, optional
            Columns whose values neighbors must share. They are not features.
        solver : {"cp-sat", "python-constraint"}, default "cp-sat"
            The constraint solver that chooses among the subspaces that pass the screening.
        time_limit : float or None, default 30
            The most seconds that the whole call may take. None sets no limit.
    """,
    "raises": """
        Raises
        ------
        KeyError
            If an argument names no column. The message suggests the nearest.
        ValueError
            If arguments are out of range or contradict each other, or the table cannot be used.
            The message gives the fix.
    """,
    "saving": """
        Parameters
        ----------
        path : str or path
            The file to write. An existing file is replaced only once the new one is complete.
        secret : str or bytes, optional
            By default the file holds only the format of identifiers, such as e-mail addresses and
            card numbers, and a warning names the columns that the loaded model will do without.
            With a secret it also holds keyed digests (HMAC) of them, and `load` needs the same one.

        Raises
        ------
        OSError
            If the file cannot be written, or is read-only.
        ValueError
            If the model cannot work without identifiers and there is no secret; if the file would
            be too large; or if a label or category is of a type that it cannot hold.
    """,
    "note": """
        References
        ----------
        Gaurav Sood, "Interpreting Outliers from Clustering Algorithms".
    """,
    "paper": """
        References
        ----------
        Chia-Tung Kuo and Ian Davidson, "A Framework for Outlier Description Using Constraint
        Programming", AAAI 2016.
    """,
}


def with_passages(function: Function) -> Function:
    """Replace each docstring line such as `<shared>` by that passage."""

    def passage(line: re.Match[str]) -> str:
        return textwrap.indent(textwrap.dedent(_PASSAGES[line[2]]).strip(), line[1])

    function.__doc__ = re.sub(r"(?m)^( *)<(\w+)>$", passage, function.__doc__ or "")
    return function
