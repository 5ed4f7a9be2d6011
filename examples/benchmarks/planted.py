"""Generated tables with a known answer."""

import numpy as np
import pandas as pd

PLANTED = ["x02", "x05", "x07"]


def parity_table(rows, columns, background="normal", outliers=5, ordinary=0, seed=0):
    """Three columns put each row near a corner of a cube, and all the others are noise.

    Normal rows take the four even corners and outliers the odd ones, so no column and no pair
    of columns shows them. `ordinary` of the outliers are left at even corners.
    """
    rng = np.random.default_rng(seed)
    draw = {
        "normal": rng.standard_normal,
        "uniform": rng.random,
        "heavy": lambda shape: rng.standard_t(3, shape),
    }[background]
    values = draw((columns, rows))
    flagged = rng.choice(rows, outliers, replace=False)
    signs = rng.choice([-1.0, 1.0], (3, rows))
    signs[:2, flagged] = np.resize([[1, 1], [1, -1], [-1, 1], [-1, -1]], (outliers, 2)).T
    signs[2] = signs[0] * signs[1]
    signs[2, flagged[ordinary:]] *= -1
    values[[2, 5, 7]] = signs + rng.uniform(-0.2, 0.2, (3, rows))
    frame = pd.DataFrame(values.T, columns=[f"x{j:02}" for j in range(columns)])
    return frame.assign(flag=np.isin(np.arange(rows), flagged))


def clustered_table(rows, columns, clusters, seed=0):
    """Each cluster is shifted along three columns of its own. The score is a distance."""
    rng = np.random.default_rng(seed)
    values, label = rng.standard_normal((rows, columns)), rng.integers(clusters, size=rows)
    score = np.linalg.norm(values, axis=1)
    for slot, shift in enumerate((4, -3, 2)):
        values[np.arange(rows), (3 * label + slot) % columns] += shift
    frame = pd.DataFrame(values, columns=[f"x{j:02}" for j in range(columns)])
    return frame.assign(cluster=label.astype(str), outlier=score)


CLEAN_SHAPES = ("normal", "skewed", "discrete", "clustered", "zero-heavy", "mixed")


def clean_table(shape, rows, seed=0):
    """Six columns without an error in them."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=(rows, 1))
    related = 0.7 * size + 0.7 * rng.normal(size=(rows, 6))
    centers = rng.normal(0, 5, (4, 6))[rng.integers(4, size=rows)]
    by_shape = {
        "normal": related,
        "skewed": np.exp(related).round(2),
        "discrete": rng.poisson(np.exp(size / 3) * [0.3, 1, 2, 4, 8, 30]),
        "clustered": (centers + related).round(2),
        "zero-heavy": (np.exp(related) * (rng.random((rows, 6)) < 0.25)).round(2),
    }
    if shape in by_shape:
        return pd.DataFrame(by_shape[shape], columns=list("abcdef"))
    frame = pd.DataFrame({name: values[:, 0] for name, values in by_shape.items()})
    frame["level"] = rng.choice(list("pqrst"), rows, p=[0.5, 0.3, 0.1, 0.07, 0.03])
    return frame.assign(normal=frame.normal.mask(rng.random(rows) < 0.05))


def correlated_table(rows, columns, seed=0):
    """Every column mixes the same four factors, with a little noise of its own."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, columns))
    return pd.DataFrame(values + rng.normal(0, 0.3, (rows, columns))).add_prefix("x")


def ruled_table(rows, columns, noise=0.0, seed=0):
    """Two causes flag 5% of the rows. A share `noise` of those flags moves to random rows."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(1, 11, (rows, columns)).round(2)).add_prefix("x")
    flag = (frame.x1 * frame.x2 > 98) | ((frame.x3 < 2.5) & (frame.x4 > 9))
    is_moved, is_random = rng.random((2, rows)) < [[noise], [noise * flag.mean()]]
    return frame.assign(flag=(flag & ~is_moved) | is_random)
