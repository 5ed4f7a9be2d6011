"""Plant the slips that real tables have, in crowds, and score what `find` says of them."""

import numpy as np
import pandas as pd

UNITS = (2.20462, 1 / 2.20462, 1.609344, 1 / 1.609344, 2.54, 3.28084, 4.184, 60, 1_000, 7.45)
CAUSES = ("unit", "decimal", "filler", "swap")


def plant(frame, seed=0):
    """Each cause hits its own columns in 1% to 4% of the rows. Also returns the wrong cells."""
    rng, frame, truth = np.random.default_rng(seed), frame.reset_index(drop=True), []
    numbers = frame.select_dtypes("number")
    amounts = [c for c in numbers if numbers[c].nunique() > 25 and (numbers[c] == 0).mean() < 0.1]
    amounts = [c for c in amounts if not numbers[c].is_unique or (numbers[c] % 1).any()]
    free = list(rng.permutation(np.array(amounts, dtype=object)))
    frame = frame.astype(dict.fromkeys(amounts, float))
    for cause in rng.permutation(CAUSES):
        if len(free) < 1 + (cause == "swap"):
            continue
        columns = [free.pop() for _ in range(1 + (cause == "swap"))]
        usable = frame.index[(frame[columns].notna() & (frame[columns] != 0)).all(axis=1)]
        rows = rng.choice(usable, max(1, int(rng.uniform(0.01, 0.04) * len(usable))), replace=False)
        right = frame.loc[rows, columns].to_numpy()
        if cause == "unit":
            wrong = (right * rng.choice(UNITS)).round(2 if np.median(abs(right)) > 1 else 5)
        elif cause == "decimal":
            wrong = (right * rng.choice([0.1, 10, 100], right.shape)).round(9)
        elif cause == "filler":
            codes = [-999, 9_999_999] + [-1] * 2 * bool(frame[columns[0]].min() >= 0)
            wrong = np.full(right.shape, rng.choice(codes))
        else:
            wrong = right[:, ::-1]
        frame.loc[rows, columns] = wrong
        for i, j in zip(*np.nonzero(wrong != right), strict=True):
            truth.append((rows[i], columns[j], str(cause), right[i, j]))
    return frame, pd.DataFrame(truth, columns=["row", "column", "cause", "right"])


def plant_lone_cells(frame, seed=0):
    """One cell in 1% of the rows: two in three get another row's value, the rest gain a zero."""
    rng, frame, truth = np.random.default_rng(seed), frame.reset_index(drop=True), []
    amounts = [c for c in frame.select_dtypes("number") if 25 < frame[c].nunique() < len(frame)]
    frame = frame.astype(dict.fromkeys(amounts, float))
    for row in rng.choice(len(frame), max(15, len(frame) // 100), replace=False):
        column = rng.choice(amounts)
        others = frame[column].dropna()
        right = frame.loc[row, column]
        is_far = (others - right).abs() > others.std()
        if pd.notna(right) and is_far.any():
            frame.loc[row, column] = (
                10 * right if right and rng.random() < 1 / 3 else rng.choice(others[is_far])
            )
            truth.append((row, column))
    return frame, pd.DataFrame(truth, columns=["row", "column"])


def misspelt(frame, seed=0):
    """A letter is dropped, doubled or moved in 3% of each column of words. With the wrong cells."""
    rng, frame, truth = np.random.default_rng(seed), frame.copy(), []
    for column in frame.select_dtypes(exclude="number"):
        texts = frame[column].dropna()
        if (
            not 1 < texts.nunique() < len(texts) / 10
            or texts.str.len().median() < 5
            or texts.str.match(r"\d").any()
        ):
            continue
        for row, right in texts[texts.str.len() > 3].sample(frac=0.03, random_state=rng).items():
            at = rng.integers(1, len(right) - 1)
            wrong = right[:at] + rng.choice(["", right[at] * 2]) + right[at + 1 :]
            frame.loc[row, column] = rng.choice(
                [wrong, right[: at - 1] + right[at] + right[at - 1] + right[at + 1 :]]
            )
            truth += [(row, column, "spelling", right)] * bool(frame.loc[row, column] != right)
    return frame, pd.DataFrame(truth, columns=["row", "column", "cause", "right"])


def recall_and_precision(found, truth):
    """Of the wrong numbers, and of the clear lines. One line may stand for a swap."""
    lines = set(zip(found.index[found.clear], found.column[found.clear], strict=True))
    cells = list(zip(truth.row, truth.column, strict=True))
    is_found = pd.Series([cell in lines for cell in cells], truth.index)
    is_swap = truth.cause == "swap"
    is_found[is_swap] = is_found[is_swap].groupby(truth.row).transform("any")
    return is_found[truth.cause != "spelling"], len(lines & set(cells)) / max(1, len(lines))
