"""Measure rows against the clusters of a model, in the features that each has selected."""

import numpy as np
import pandas as pd

from pandas_outlier._clusters.clustered_rows import ClusteredRows, find_scores, read_optional_scores
from pandas_outlier._clusters.description import ClusterOutlier, describe_outliers
from pandas_outlier._clusters.membership import LEFT_OUT, NOISE, read_new_clusters
from pandas_outlier._clusters.model import ChosenClusters
from pandas_outlier._clusters.options import DistanceOptions
from pandas_outlier._clusters.results import layouts
from pandas_outlier._common.options import PerRow
from pandas_outlier._common.run import Run
from pandas_outlier._table.column import Column, group_rows
from pandas_outlier._table.labels import row_values
from pandas_outlier._table.schema import read_new_rows
from pandas_outlier._table.table import check_frame


def read_rows(
    selected: ChosenClusters, frame: pd.DataFrame, outlier: PerRow, cluster: PerRow
) -> ClusteredRows:
    """Read new rows with their cluster labels and scores, as the model's own rows were read.

    `outlier` and `cluster` are None where those columns kept their names.
    """
    names, schema = check_frame(frame), selected.fitted.schema
    if outlier is None and selected.outlier in names:
        outlier = selected.outlier
    scores, in_use = read_optional_scores(find_scores(frame, names, outlier), len(frame))
    if cluster is None and selected.names.column is None:
        raise ValueError(
            "The clusters were given as values, not as a column, and these are other rows. "
            "Pass their labels in cluster=."
        )
    given = row_values(
        frame, names, "cluster", selected.names.column if cluster is None else cluster
    )
    membership = read_new_clusters(given.series, selected.names, in_use)
    # Finding a noise row's nearest cluster takes every covariate.
    has_noise = (membership.codes == NOISE).any()
    needed = range(len(schema)) if has_noise else sorted(selected.used)
    columns = dict(zip(needed, read_new_rows(frame, (schema[j] for j in needed)), strict=True))
    return ClusteredRows(frame.index, columns, membership, scores)


def holds_rows(frame: pd.DataFrame, selected: ChosenClusters, rows: ClusteredRows) -> bool:
    """Return whether the frame has just these rows, judging by its index and the features."""
    if not frame.index.equals(rows.index):
        return False
    columns = read_new_rows(frame, (selected.fitted.schema[j] for j in selected.used))
    return all(
        np.array_equal(column.values, rows.columns[j].values, equal_nan=True)
        for j, column in zip(selected.used, columns, strict=True)
    )


def measure(
    selected: ChosenClusters, rows: ClusteredRows, options: DistanceOptions, run: Run
) -> layouts.Measurements:
    """Return how far each row is from its cluster's center, in each of the cluster's features."""
    fitted, codes = selected.fitted, rows.membership.codes
    statistics = fitted.robust_statistics if options.robust else fitted.statistics
    nearest = fitted.reference_clusters([*rows.columns.values()], codes, fitted.non_singletons, run)
    owners = np.where(codes == NOISE, nearest, codes)
    shape = max(map(len, selected.chosen)), len(codes)
    distance = "normed" if options.normed else "difference"
    # Only the attributes of a `Deviation` that will be used are kept, since the table may be tall.
    needed = [distance] + ["normed"] * (options.order == "distance")
    needed += ["center", "spread"] * (options.layout == "long")
    figures = {name: np.full(shape, np.nan) for name in needed}
    feature, used = np.full(shape, -1, dtype=np.int16), selected.used
    run.stage("Measuring clusters", len(selected.chosen))
    for owner, members in enumerate(group_rows(owners, len(selected.chosen))):
        for rank, j in enumerate(selected.chosen[owner]):
            found = statistics[fitted.stand_in[owner], j].deviation(rows.columns[j].values[members])
            feature[rank, members] = used.index(j)
            for name, array in figures.items():
                array[rank, members] = getattr(found, name)
        run.advance()
    if options.order == "distance":
        # This is by z-scores, since the columns' own units cannot be compared. NaN comes last.
        order = np.argsort(-np.abs(figures["normed"]), axis=0, kind="stable")
        for array in (feature, *figures.values()):
            array[:] = np.take_along_axis(array, order, axis=0)
    return layouts.Measurements(
        [rows.columns[j] for j in used], feature, figures[distance], figures
    )


def distances(
    selected: ChosenClusters, rows: ClusteredRows, options: DistanceOptions, run: Run
) -> pd.DataFrame:
    """Return the result of `interpret`, in the layout that the options ask for."""
    found = measure(selected, rows, options, run)
    if options.layout == "pairs":
        return layouts.pairs(found, rows.index)
    if options.layout == "wide":
        return layouts.wide(found, rows.index, options.normed)
    return layouts.long(found, rows.index, rows.membership.column, rows.scores)


def row_profiles(
    selected: ChosenClusters, rows: ClusteredRows, positions: np.ndarray
) -> list[tuple[ClusterOutlier, dict[Column, float]]]:
    """Return each row, with its z-scores in its cluster's features and in other far-out columns."""
    own, profiles = rows.take(positions), []
    for label in own.index[own.membership.codes == LEFT_OUT].tolist():
        raise ValueError(f"rows: {label!r} has no outlier score, so it was left out.")
    found = measure(selected, own, DistanceOptions(), Run())
    for slot, row in enumerate(describe_outliers(selected, rows, positions)):
        features = [rows.columns[selected.used[k]] for k in found.feature[:, slot]]
        distances = dict(zip(features, found.distance[:, slot], strict=True))
        far = {cell.column: cell.distance for cell in row.cells if cell.is_far}
        profiles.append((row, far | distances))
    return profiles
